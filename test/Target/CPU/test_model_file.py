"""model.so needs nothing but the runtime and the C library, and says what it runs on."""

import platform
import re
import subprocess

import pytest
from support.mlir import Program
from support.operator_grid import build_model
from support.tools import BUILD, DIGITS, PATHS, call, compile_model, refusal

TFLITE = DIGITS / "model.tflite"
SEVEN = DIGITS / "seven.npy"
IS_X86 = platform.machine() == "x86_64"


def capture(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def list_symbols(path, kind):
    return set(capture("nm", "--dynamic", f"--{kind}-only", "--just-symbols", path).split())


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("name", ["CONCATENATION-0", "PAD-0", "STRIDED_SLICE-0", "SOFTMAX-0"])
def test_symbols(tmp_path, name, path):
    compiled = compile_model(build_model(name).save(tmp_path), tmp_path, *PATHS[path])
    assert list_symbols(compiled, "defined") == {"xlakit_module"}
    assert list_symbols(compiled, "undefined") <= {"expf", "memcpy", "memset"}
    assert re.findall(r"NEEDED.*\[(.*)\]", capture("readelf", "-d", compiled)) == ["libm.so.6"]


def test_model_names_every_library_that_it_needs(tmp_path):
    """A runtime that was itself loaded with dlopen lends the model none of its own."""
    text = """
    func.func @main(%x: <30xf64>) -> <30xf16> {
      %0 = graph.cast %x : <30xf64> to <30xf16>
      %1 = graph.sin %0 : <30xf16>
      return %1 : <30xf16>
    }"""
    compiled = Program(text, tmp_path, ["--cpu", "x86-64" if IS_X86 else "generic"]).compiled
    done = subprocess.run(["ldd", "-r", compiled], capture_output=True, text=True, check=True)
    assert "undefined symbol" not in done.stdout + done.stderr


@pytest.mark.parametrize("file", ["lib/libxlakit_runtime.so", "bin/xla-run"])
def test_runtime_links_no_compiler(file):
    libraries = re.findall(r"^\s*(\S+)", capture("ldd", BUILD / file), re.M)
    assert any(name.startswith("libc.so") for name in libraries)
    assert not [name for name in libraries if re.search("LLVM|MLIR|protobuf", name)]
    assert not re.search(r"\b(llvm|mlir)::", capture("nm", "--demangle", BUILD / file))


def test_compiling_is_reproducible(digits, tmp_path):
    assert compile_model(TFLITE, tmp_path).read_bytes() == digits.read_bytes()


def test_stripped_model_runs(digits, tmp_path):
    capture("strip", digits, "-o", tmp_path / "stripped.so")
    stripped = call("xla-run", tmp_path / "stripped.so", "--inputs", SEVEN)
    assert stripped.stdout == call("xla-run", digits, "--inputs", SEVEN).stdout


def test_other_architecture_is_refused_by_name(tmp_path):
    triple, name = ("aarch64-linux-gnu", "AArch64") if IS_X86 else ("x86_64-linux-gnu", "x86-64")
    compiled = compile_model(TFLITE, tmp_path, "--triple", triple)
    assert f"was compiled for {name}, but this machine is" in refusal("run", compiled)


def test_missing_cpu_feature_is_refused_by_name(tmp_path):
    with open("/proc/cpuinfo") as info:  # noqa: PTH123
        flags = info.read().split()
    lacking = [x for x in ("avx512_vnni", "avx_vnni") if x not in flags]
    if not IS_X86 or not lacking:
        pytest.skip("this CPU has every feature")
    message = refusal("run", compile_model(TFLITE, tmp_path, "--cpu", "sapphirerapids"))
    assert all(feature.replace("_", "") in message for feature in lacking)


def test_other_format_version_is_refused(digits, tmp_path):
    content = bytearray(digits.read_bytes())
    content[content.index(b"xlakit1\0") + 8] = 99
    (tmp_path / "model.so").write_bytes(content)
    assert "has format version 99" in refusal("run", tmp_path / "model.so")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--triple", "riscv64-linux-gnu"], "can't compile for 'riscv64-linux-gnu'"),
        (["--triple", "aarch64-apple-darwin"], "can't compile for"),
        (["--cpu", "abacus"], "there is no CPU 'abacus'"),
    ],
)
def test_unknown_target(tmp_path, flags, message):
    assert message in refusal("compile", TFLITE, "-o", tmp_path / "model.so", *flags)
