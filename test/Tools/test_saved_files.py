"""Files as people save them give what clean ones give, or are named as what they are."""

import gzip
import io
import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from support.tools import DIGITS, ROOT, call, refusal, xlakit

TFLITE, SEVEN = DIGITS / "model.tflite", DIGITS / "seven.npy"
MLIR = """// Negates é.
func.func @main(%x: tensor<f32> {graph.name = "é"}) -> (tensor<f32> {graph.name = "🐕"}) {
  %0 = graph.neg %x : tensor<f32>
  return %0 : tensor<f32>
}
"""
GRAPH = """# Negates é. It is no func.func.
node {
  name: "é" op: "Placeholder"
  attr { key: "dtype" value { type: DT_FLOAT } }
  attr { key: "shape" value { shape {} } }
}
node { name: "🐕" op: "Neg" input: "é" }
versions { producer: 27 }
"""
SAVED = f"saved_model_schema_version: 1\nmeta_graphs {{ graph_def {{\n{GRAPH}}} }}\n"


def run_negation(*model: str | Path) -> str:
    return str(xlakit("run", *model, "-O0", "--fill-mode", "ones").stdout)


@pytest.mark.parametrize(
    ("encoding", "ending"),
    [
        ("utf-8-sig", "\r\n"),
        ("utf-8", "\r"),
        ("utf-16", "\r\n"),
    ],
)
def test_text(tmp_path: Path, encoding: str, ending: str) -> None:
    path = tmp_path / "model.txt"
    for text, readers in [
        (MLIR, [["xla-opt"], ["xla-translate", "--mlir-to-tflite"]]),
        (GRAPH, [["xla-translate", "--graphdef-to-mlir"]]),
    ]:
        path.write_text(text, "utf-8")
        clean = [call(*reader, path).stdout for reader in readers]
        path.write_text(text, encoding, newline=ending)
        assert [call(*reader, path).stdout for reader in readers] == clean
        assert run_negation(path) == "🐕: float32[] = -1\n"
    (tmp_path / "saved_model.pbtxt").write_text(SAVED, encoding, newline=ending)
    assert run_negation(tmp_path, "--out-node", "🐕") == "🐕: float32[] = -1\n"


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_no_encoding_is_guessed(tmp_path: Path, encoding: str) -> None:
    path = tmp_path / "model.txt"
    path.write_text(GRAPH, encoding)
    assert "save it as UTF-8" in refusal("inspect", path)
    path.write_text(f"\ufeff{GRAPH}", encoding)
    assert "'🐕'" in xlakit("inspect", path, "--target=none").stdout


def test_errors_keep_their_line(tmp_path: Path) -> None:
    path = tmp_path / "model.mlir"
    path.write_text(MLIR.replace("neg", "nag"), "utf-16", newline="\r\n")
    assert f"{path}:3:8: " in refusal("inspect", path)
    for reader in (["xla-opt"], ["xla-translate", "--mlir-to-tflite"]):
        assert "%0 = graph.nag %x" in call(*reader, path, status=1).stderr


def test_odd_paths_and_extensions(tmp_path: Path) -> None:
    folder = tmp_path / "mes modèles (100%)"
    folder.mkdir()
    clean = xlakit("run", TFLITE, "-i", SEVEN, "--print-top", 1).stdout.splitlines()[-1]
    model = shutil.copy(TFLITE, folder / "le modèle.pb")
    image = shutil.copy(SEVEN, folder / "sept à lire")
    (folder / "étiquettes.json").write_text("\n".join("abcdefghij"))
    options = ["-i", image, "--print-top", 1, "--labels", folder / "étiquettes.json"]
    xlakit("convert", model, "-o", folder / "écrit.MLIR")
    call("xla-opt", folder / "écrit.MLIR", "--emit-bytecode", "-o", folder / "octets.tflite")
    call("xla-translate", "--mlir-to-tflite", folder / "octets.tflite", "-o", folder / "50%")
    xlakit("compile", folder / "50%", "-o", folder / "compilé")
    printed = call("xla-run", folder / "compilé", *options, "-o", folder / "résultat").stdout
    assert printed.split()[-3:] == [*clean.split(), "h"]
    assert np.load(folder / "résultat")["Identity"].argmax() == 7
    xlakit("partition", model, "--accelerator", "tidl", "-o", folder, "--svg", folder / "vue é")
    assert (folder / "npu_0.tflite").exists()
    assert "<svg" in (folder / "vue é").read_text()


def test_temporary_folder_with_an_odd_name(tmp_path: Path) -> None:
    folder = tmp_path / "dossier é"
    folder.mkdir()
    done = xlakit("run", TFLITE, "-i", SEVEN, env={**os.environ, "TMPDIR": str(folder)})
    assert done.stdout.startswith("Identity: float32[1, 10]")


def zip_of(*names: str) -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name in names:
            archive.writestr(name, MLIR)
    return stream.getvalue()


DOWNLOADS = {
    "is a Git LFS pointer, not the file itself; fetch that with 'git lfs pull'": (
        b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"5e" * 32 + b"\nsize 7\n"
    ),
    "is an HTML page": b"\n\n<!DOCTYPE html>\n<html><body>func.func node</body></html>",
}
FOREIGN = {
    **DOWNLOADS,
    "is a zip archive; unpack it": zip_of("model/saved_model.pb"),
    "is a gzip archive; unpack it": gzip.compress(GRAPH.encode(), mtime=0),
    "is a Keras model (.keras)": zip_of("metadata.json", "config.json", "model.weights.h5"),
    "is a Keras model (HDF5)": b"\x89HDF\r\n\x1a\n" + bytes(99),
    "is a PyTorch model": zip_of("model/data.pkl"),
    "is a NumPy .npz": (DIGITS / "seven.npz").read_bytes(),
    "is an ONNX model": b"\x08\x08\x12\x07pytorch\x1a\x032.1\x3a\x03\x12\x01g\x42\x02\x10\x11",
}


@pytest.mark.parametrize("what", FOREIGN)
def test_foreign_file_is_named(tmp_path: Path, what: str) -> None:
    path = tmp_path / "model.tflite"
    path.write_bytes(FOREIGN[what])
    for command in (
        ["xlakit", "run"],
        ["xla-run"],
        ["xla-opt"],
        ["xla-translate", "--tflite-to-mlir"],
        ["xla-translate", "--mlir-to-tflite"],
    ):
        assert f"error: '{path}' {what}" in call(*command, path, status=1).stderr


@pytest.mark.parametrize("what", DOWNLOADS)
def test_any_file_may_be_a_failed_download(digits: Path, tmp_path: Path, what: str) -> None:
    path = tmp_path / "variables/variables.index"
    path.parent.mkdir()
    path.write_bytes(DOWNLOADS[what])
    (tmp_path / "saved_model.pbtxt").write_text(SAVED)
    for command in (
        ["inspect", tmp_path],
        ["inspect", tmp_path / "saved_model.pbtxt"],
        ["run", digits, "--inputs", path],
        ["run", digits, "--inputs", SEVEN, "--print-top", 1, "--labels", path],
        ["inspect", ROOT / "examples/custom_ops/model.pbtxt", "--udo", path],
        ["partition", TFLITE, "--accelerator", path],
    ):
        message = refusal(*command)
        assert what in message
        assert str(path) in message
    (tmp_path / "saved_model.pb").write_bytes(DOWNLOADS[what])
    assert f"saved_model.pb' {what}" in refusal("inspect", tmp_path)
