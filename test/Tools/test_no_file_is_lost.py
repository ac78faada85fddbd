"""No command writes over an input or a stranger's file, or shows a private model to others."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest
from support.tools import BUILD, DIGITS, ROOT, call, refusal, xlakit

TFLITE, CUSTOM = DIGITS / "model.tflite", ROOT / "examples/custom_ops"
GRAPH = """
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
  attr { key: "shape" value { shape { dim { size: 1 } } } } }
node { name: "y" op: "Neg" input: "x" }
"""


@pytest.fixture
def folder(tmp_path, digits, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for source in [
        TFLITE,
        digits,
        DIGITS / "seven.npy",
        CUSTOM / "udo.json",
        ROOT / "profiles/tidl.json",
        ROOT / "test/Target/Vulkan/Inputs/tuning.json",
    ]:
        shutil.copy(source, tmp_path)
    shutil.copy(BUILD / "test/kernels.so", tmp_path)
    shutil.copy(ROOT / "test/Runtime/Models/Static.mlir", tmp_path / "model.mlir")
    (tmp_path / "labels").write_text("\n".join("abcdefghij"))
    (tmp_path / "sm/variables").mkdir(parents=True)
    (tmp_path / "sm/variables/variables.data-00000-of-00001").write_text("weights")
    (tmp_path / "sm/saved_model.pbtxt").write_text(f"meta_graphs {{ graph_def {{ {GRAPH} }} }}")
    (tmp_path / "graph.pbtxt").write_text(GRAPH)
    call("xla-translate", "--graphdef-to-mlir", "graph.pbtxt", "-o", "tf.mlir")
    return tmp_path


def get_mode(path):
    return path.stat().st_mode & 0o777


@pytest.mark.parametrize(
    ("command", "victims"),
    [
        (
            "xlakit compile model.tflite --udo udo.json --custom-op-lib kernels.so -o",
            "model.tflite udo.json kernels.so",
        ),
        ("xlakit compile sm -o", "sm/saved_model.pbtxt sm/variables/variables.data-00000-of-00001"),
        ("xlakit convert model.mlir -o", "model.mlir"),
        ("xlakit inspect model.tflite --target none --udo udo.json --svg", "udo.json"),
        ("xlakit partition model.tflite --accelerator tidl.json --svg", "tidl.json"),
        ("xlakit run graph.pbtxt -O0 --udo udo.json --fill-mode ones -o", "graph.pbtxt udo.json"),
        (
            "xla-run model.so -i seven.npy --print-top 1 --labels labels"
            " --custom-op-lib kernels.so -o",
            "model.so seven.npy labels kernels.so",
        ),
        ("xla-translate --tflite-to-mlir model.tflite --udo udo.json -o", "model.tflite udo.json"),
        ("xla-translate --savedmodel-to-mlir sm -o", "sm/saved_model.pbtxt"),
        ("xla-opt tf.mlir --tf-functionalize=udo=udo.json -o", "tf.mlir udo.json"),
        ("xla-opt model.mlir --accel-partition=target=tidl.json -o", "tidl.json"),
        ("xla-opt model.mlir --lower-to-vulkan=tuning=tuning.json -o", "tuning.json"),
    ],
)
def test_inputs_are_never_overwritten(folder, command, victims):
    for victim in victims.split():
        before, soft, hard = (folder / victim).read_bytes(), folder / "soft", folder / "hard"
        soft.symlink_to(victim)
        hard.hardlink_to(victim)
        for name in (f"sm/../{victim}", soft, hard):
            assert "would overwrite the" in call(*command.split(), name, status=1).stderr
        assert (folder / victim).read_bytes() == before
        soft.unlink()
        hard.unlink()


def test_redirected_input_is_an_input(folder):
    with (folder / "model.mlir").open() as file:
        assert "would overwrite" in call("xla-opt", "-o", "model.mlir", stdin=file, status=1).stderr


@pytest.mark.parametrize("name", ["manifest.json", "npu_0.tflite", "partitioned.mlirbc"])
def test_partition_replaces_only_its_own(tmp_path, name):
    command, path = ["partition", TFLITE, "--accelerator", "tidl", "-o", tmp_path], tmp_path / name
    for _ in ("in an empty folder", "among an earlier split's files"):
        path.write_text("{}")
        assert "may hold your work" in refusal(*command)
        assert path.read_text() == "{}"
        path.unlink()
        xlakit(*command)


def test_partition_replaces_a_split_with_no_checksums(tmp_path):
    command = ["partition", TFLITE, "--accelerator", "tidl", "-o", tmp_path]
    xlakit(*command, "--deny", "SOFTMAX")
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    del manifest["checksums"]
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    assert (tmp_path / "host_0.tflite").exists()
    xlakit(*command)
    assert not (tmp_path / "host_0.tflite").exists()


def test_template_keeps_a_header(tmp_path):
    header = tmp_path / "xlakit/runtime.h"
    header.parent.mkdir()
    header.write_text("mine")
    assert "may hold your work" in refusal(
        "custom-op-template", CUSTOM / "model.pbtxt", "-o", tmp_path
    )
    assert header.read_text() == "mine"


@pytest.mark.parametrize(
    "command",
    [
        "xlakit compile model.tflite -O0 -o",
        "xla-run model.so -i seven.npy -o",
        "xla-translate --tflite-to-mlir model.tflite -o",
    ],
)
def test_permissions(folder, command):
    real, link = folder / "real", folder / "link"
    link.symlink_to("real")
    call(*command.split(), link, umask=0o022)
    assert get_mode(real) == 0o644
    for mode in (0o600, 0o775):
        real.write_text("earlier")
        real.chmod(mode)
        call(*command.split(), link, umask=0o022)
        assert (link.is_symlink(), get_mode(real)) == (True, mode)
        assert real.read_bytes() != b"earlier"
    for model in ("model.tflite", "model.so"):
        (folder / model).chmod(0o600)
    call(*command.split(), "new", umask=0o022)
    assert get_mode(folder / "new") == 0o600


def test_temporary_files_are_private(tmp_path):
    """This `dot` draws what others can see of the temporary folder."""
    temporary, dot = tmp_path / "temporary", tmp_path / "dot"
    temporary.mkdir()
    dot.write_text('#!/bin/sh\nstat -c %a "$TMPDIR"/*\necho "</svg>"\n')
    dot.chmod(0o755)
    env = os.environ | {"TMPDIR": str(temporary), "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    xlakit("inspect", TFLITE, "--target=none", "--svg", tmp_path / "seen", env=env, umask=0)
    assert (tmp_path / "seen").read_text() == "700\n</svg>\n"


def test_a_name_promises_a_format(folder):
    for name in ("m.wasm", "m.a", "m.obj", "m.DLL", "m.dylib", "m.mjs", "m.tflite"):
        assert "end its name in .so" in refusal("compile", "model.mlir", "-o", name)
        assert not (folder / name).exists()
    for name in ("m", "m.so.1", "m_1.0_224"):
        xlakit("compile", "model.mlir", "-O0", "-o", name)
    command = [BUILD / "bin/xlakit", "compile", "model.mlir", "-O0", "-o", "/dev/stdout"]
    with (folder / "redirected").open("w+b") as file:
        subprocess.run(command, stdout=file, check=True)
        file.seek(0)
        assert file.read() == (folder / "m").read_bytes()


def test_outputs_through_a_pipe(folder):
    command = [BUILD / "bin/xla-run", "model.so", "-i", "seven.npy", "-o", "/dev/stdout"]
    (folder / "out.npz").write_bytes(
        subprocess.run(command, capture_output=True, check=True).stdout
    )
    assert np.load("out.npz")["Identity"].argmax() == 7
