"""A machine takes its own models, whoever made its CPU."""

import platform
import shutil
import subprocess

import pytest
from support.tools import BUILD, DIGITS, compile_model

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64"
    or not shutil.which("qemu-x86_64")
    or "-fsanitize" in (BUILD / "CMakeCache.txt").read_text(),
    reason="needs qemu-user on x86-64, and no sanitizer",
)
RUN = ["-i", DIGITS / "seven.npy", "--print-top", "1"]


def emulate(cpu, tool, *arguments):
    command = ["qemu-x86_64", "-cpu", cpu, BUILD / "bin" / tool, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def test_features_of_any_vendor(tmp_path):
    model = compile_model(DIGITS / "model.tflite", tmp_path, "--cpu", "x86-64-v3")
    for cpu in ("Dhyana", "Haswell,vendor=CentaurHauls", "Haswell,vendor=  Shanghai  "):
        assert emulate(cpu, "xla-run", model, *RUN).stdout.split()[-2:-1] == ["7"]
    for cpu in ("Nehalem", "Haswell,-xsave"):
        assert "needs avx, avx2, fma, f16c" in emulate(cpu, "xla-run", model, *RUN).stderr


def test_compiling_on_a_cpu_that_llvm_does_not_know(tmp_path):
    source = tmp_path / "model.mlir"
    source.write_text("func.func @main(%x: tensor<f32>) -> tensor<f32> { return %x : tensor<f32> }")
    done = emulate("Dhyana", "xlakit", "compile", source, "-o", tmp_path / "model.so")
    assert done.returncode == 0, done.stderr
    assert b"avx2,fma" in (tmp_path / "model.so").read_bytes()
    assert emulate("Dhyana", "xla-run", tmp_path / "model.so", "--fill-mode=ones").returncode == 0
