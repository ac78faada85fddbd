"""What a release wrote or accepted keeps working. README.md describes the files."""

import json
import platform
import re
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from support.tools import BUILD, ROOT, assert_matches, call, compile_model, refusal, run, xlakit

HERE = Path(__file__).parent
FIRST = HERE / "0.1"
MODELS = sorted(str(path.relative_to(HERE).with_suffix("")) for path in HERE.glob("*/*.mlirbc"))
KERNELS = BUILD / "test/Frozen/kernels.so"
UDO = [FIRST / "udo.pbtxt", "--udo", FIRST / "udo.json"]
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it is x86-64 code")


@pytest.mark.parametrize("name", MODELS)
def test_model_gives_its_results(name: str, tmp_path: Path) -> None:
    text, bytecode = HERE / f"{name}.mlir", HERE / f"{name}.mlirbc"
    # The two then need only one run.
    assert len({call("xla-opt", path).stdout for path in (text, bytecode)}) == 1
    inputs, expected = (np.load(HERE / f"{name}.{kind}.npz") for kind in ("inputs", "outputs"))
    actual = run(bytecode, tmp_path, inputs, "-O0", "--repeat", 3, "--custom-op-lib", KERNELS)
    assert list(actual) == list(expected)
    for key, array in expected.items():
        assert_matches(actual[key], array)


@pytest.mark.parametrize("dialect", ["tf", "graph", "accel"])
def test_whole_dialect_is_frozen(dialect: str) -> None:
    """If this fails for something new, add a model that uses it."""
    page = (ROOT / f"docs/reference/{dialect}.md").read_text()
    text = "".join((HERE / f"{name}.mlir").read_text() for name in MODELS)
    words = set(re.findall(r"[\w.]+", text))
    ops = re.findall(r"^### `(.*)`", page, re.M)
    mnemonics = [
        f"{dialect}.{x.lower()}" for x in re.findall(r"^### (\w+)(?:Type|Attr)$", page, re.M)
    ]
    cases = re.findall(r"^\| \w+ \| `\d+` \| (\w+) \|$", page, re.M)
    assert ops
    assert mnemonics
    assert cases or dialect != "graph"
    assert not {*ops, *mnemonics, *cases} - words


@pytest.mark.parametrize(
    ("dialect", "name"), [("tf", "tf-graph"), ("graph", "graph-layers"), ("accel", "accel")]
)
def test_bytecode_of_a_later_version_is_refused(dialect: str, name: str, tmp_path: Path) -> None:
    path = tmp_path / "model.mlirbc"
    call("xla-opt", FIRST / f"{name}.mlir", "--emit-bytecode", "-o", path)
    content = path.read_bytes()
    messages = []
    # A version is a section of kind 7 and length 1. A small number N is the byte 2N + 1.
    for version in re.finditer(b"\x07\x03.", content[:100], re.S):
        path.write_bytes(content[: version.end() - 1] + bytes([199]) + content[version.end() :])
        messages.append(xlakit("inspect", path, "--target", "none", status=None).stderr)
    assert any(f"has version 99 of the '{dialect}' dialect" in message for message in messages)


def partition(*arguments: str | Path) -> Any:
    command = ["partition", *arguments, "--accelerator", FIRST / "profile.json", "--json"]
    return json.loads(xlakit(*command).stdout)


def test_profile() -> None:
    report = partition(FIRST / "accel.mlirbc")
    refused = {
        op["nodes"][0]: op["reason"]["rule"] for op in report["ops"] if op["runs_on"] == "host"
    }
    assert refused == {"strided": "kernel", "sine": "ops"}
    assert report["advice"] == ["Stride with a 3x3 kernel."]
    custom = partition(*UDO, "--input-shape", "x=5", "--out-node", "stretched")
    assert custom["ops"][0]["runs_on"] != "host"


def test_shape_rules(tmp_path: Path) -> None:
    outputs = [word for i in range(4) for word in ("--out-node", f"shapes:{i}")]
    done = xlakit("inspect", *UDO, *outputs, "--input-shape", "x=5", "--target", "none", "--json")
    assert [
        (x["dtype"], x["shape"]) for x in json.loads(done.stdout)["signatures"][0]["outputs"]
    ] == [
        ("float32", [15]),
        ("int32", [1, 10]),
        ("uint8", [5, 7, 6, 7]),
        ("float16", [3, 3, 4, 13]),
    ]
    flags = [*UDO[1:], "--out-node", "stretched", "--custom-op-lib", KERNELS]
    stretched = run(UDO[0], tmp_path, {"x": np.float32([1, 2])}, *flags)["stretched"]
    assert stretched.tolist() == [1, 1, 1, 2, 2, 2]


def run_client(model: Path, kernels: Path) -> None:
    command = [BUILD / "test/Frozen/frozen-client", model, kernels]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout) == (0, "passed\n"), done.stderr


def test_c_client(tmp_path: Path) -> None:
    run_client(compile_model(FIRST / "client.mlir", tmp_path), KERNELS)


@on_x86
def test_compiled_model_and_kernels() -> None:
    run_client(FIRST / "x86-64/client.so", FIRST / "x86-64/kernels.so")


@on_x86
@pytest.mark.parametrize("version", [1, 2, 3])
def test_each_version_of_compiled_models(version: int, tmp_path: Path) -> None:
    model = HERE / f"0.2/x86-64/cache-v{version}.so"
    assert b"xlakit1\0" + bytes([version, 0, 0, 0]) in model.read_bytes()
    inputs, expected = (np.load(HERE / f"0.2/cache.{kind}.npz") for kind in ("inputs", "outputs"))
    np.testing.assert_array_equal(run(model, tmp_path, inputs, "--threads", 3)["y"], expected["y"])


@on_x86
@pytest.mark.parametrize("version", [1, 2, 3])
def test_compiled_model_for_a_gpu(version: int, tmp_path: Path) -> None:
    model = HERE / f"0.2/x86-64/gpu-v{version}.so" if version > 1 else FIRST / "x86-64/gpu.so"
    assert b"xlakit1\0" + bytes([version, 0, 0, 0]) in model.read_bytes()
    assert run(model, tmp_path, {"i": np.int32([4, 0, 1, 1])})["y"].tolist() == [94, 70, 51, 51]
    np.save(tmp_path / "outside.npy", np.int32([0, 0, 5, 0]))
    assert "node 'pick'" in refusal("run", model, "--inputs", tmp_path / "outside.npy")


def test_tuning_file(tmp_path: Path) -> None:
    """Its kernel may have changed since, and then has the default schedule."""
    flags = ["--target", "vulkan", "--tuning", HERE / "0.2/tuning.json"]
    done = xlakit("compile", FIRST / "gpu.mlir", *flags, "-o", tmp_path / "model.so")
    assert "distinct kernels are tuned" in done.stderr
    outputs = run(tmp_path / "model.so", tmp_path, {"i": np.int32([4, 0, 1, 1])})
    assert outputs["y"].tolist() == [94, 70, 51, 51]
