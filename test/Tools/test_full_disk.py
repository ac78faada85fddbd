"""A full disk or a kill in mid-write leaves each earlier output as it was.

A cap on the size of files stands in for both. The write that passes it fails, or with SIGXFSZ as
it is by default, ends the process there.
"""

import os
import resource
import signal
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from support.tflite import Model
from support.tools import DIGITS, ROOT, call, refusal, xlakit

TFLITE = DIGITS / "model.tflite"
either_fault = pytest.mark.parametrize(
    "action", [signal.SIG_IGN, signal.SIG_DFL], ids=["full", "kill"]
)


def cap(size: int, action: signal.Handlers) -> Callable[[], None]:
    def apply() -> None:
        signal.signal(signal.SIGXFSZ, action)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return apply


def read_all(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def check_kept(folder: Path, command: list[object], size: int, action: signal.Handlers) -> None:
    before = read_all(folder)
    done = call(
        *command,
        status=None,
        preexec_fn=cap(size, action),
        env={**os.environ, "TMPDIR": str(folder.parent), "LLVM_DISABLE_SYMBOLIZATION": "1"},
    )
    assert done.returncode < 0 or "can't write" in done.stderr or "linking" in done.stderr
    after = read_all(folder)
    # A killed process may leave its temporary file.
    assert after.items() >= before.items() if done.returncode < 0 else after == before


@either_fault
@pytest.mark.parametrize(
    ("command", "name"),
    [
        (["xlakit", "compile", TFLITE, "-O0", "-o"], "model.so"),
        (["xlakit", "convert", TFLITE, "-o"], "model.tflite"),
        (["xlakit", "convert", TFLITE, "-o"], "model.mlir"),
        (["xlakit", "convert", TFLITE, "-o"], "model.mlirbc"),
        (["xlakit", "inspect", TFLITE, "--target", "none", "--svg"], "model.svg"),
        (["xla-translate", "--tflite-to-mlir", TFLITE, "-o"], "model.mlir"),
        (["xla-opt", ROOT / "test/Runtime/Models/Faulty.mlir", "-o"], "model.mlir"),
    ],
)
def test_file(tmp_path: Path, command: list[object], name: str, action: signal.Handlers) -> None:
    path = tmp_path / "out" / name
    path.parent.mkdir()
    call(*command, path)
    size = path.stat().st_size
    path.write_text("earlier")
    check_kept(path.parent, [*command, path], size - 1, action)


@either_fault
def test_npz(digits: Path, tmp_path: Path, action: signal.Handlers) -> None:
    (tmp_path / "out.npz").write_text("earlier")
    command = ["xla-run", digits, "--fill-mode", "ones", "-o", tmp_path / "out.npz"]
    check_kept(tmp_path, command, 200, action)


@either_fault
def test_partition_folder(tmp_path: Path, action: signal.Handlers) -> None:
    """The manifest is written last, and here it is the largest, so all the others fit."""
    model, folder = Model(), tmp_path / "pieces"
    x = model.input(np.ones((1, 4, 4, 1), "f4"))
    for i in range(12):
        x = model.op("SIN" if i % 2 else "LOGISTIC", [x])
    command = ["xlakit", "partition", model.save(tmp_path), "--accelerator", "tidl", "-o", folder]
    call(*command)
    *_, second, largest = sorted(folder.iterdir(), key=lambda path: path.stat().st_size)
    assert largest.name == "manifest.json"
    size = second.stat().st_size
    call(*command, "--deny", "LOGISTIC")
    check_kept(folder, command, size, action)


def test_template_can_be_tried_again(tmp_path: Path) -> None:
    """Its kernels.c is written last, and an earlier CMakeLists.txt would be refused."""
    model, folder = Model(), tmp_path / "kernels"
    x = model.input(np.float32([1]))
    for i in range(60):
        x = model.custom(f"Op{i}", [x], shape=[1])
    command = ["custom-op-template", model.save(tmp_path), "-o", folder]
    size = (ROOT / "runtime/include/xlakit/runtime.h").stat().st_size
    assert "can't write" in refusal(*command, preexec_fn=cap(size, signal.SIG_IGN))
    assert not read_all(folder)
    xlakit(*command)


@pytest.mark.parametrize("tool", [["xla-opt"], ["xla-translate", "--mlir-to-tflite"]])
def test_mlir_tools_keep_their_output_if_they_fail(tmp_path: Path, tool: list[str]) -> None:
    source, output = tmp_path / "wrong.mlir", tmp_path / "out"
    source.write_text("func.func @main(")
    output.write_text("earlier")
    for flag in (["-o", output], [f"-o={output}"]):
        call(*tool, source, *flag, status=1)
        assert output.read_text() == "earlier"
    source.write_text("func.func @main(%x: tensor<f32>) -> tensor<f32> { return %x : tensor<f32> }")
    assert "can't write '/dev/full'" in call(*tool, source, "-o", "/dev/full", status=1).stderr
