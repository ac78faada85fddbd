"""The names that --print-top gives."""

import io
import zipfile
from pathlib import Path

import numpy as np
import pytest
from support.metadata import add_metadata
from support.tflite import Model
from support.tools import call, compile_model, refusal, xlakit

TOP = ("--fill-mode", "zeros", "--print-top", "4")
TEXT = "ant\nbée\ncat, house cat\n🐕\n"
NAMES = TEXT.splitlines()


def save_model(folder: Path) -> Path:
    """Its scores descend, so that the labels are printed in their order."""
    model = Model()
    model.op("ADD", [model.input(np.zeros((1, 4), "f4")), np.array([40, 3, 2, 1], "f4")], name="y")
    return model.save(folder)


@pytest.fixture(scope="module")
def compiled(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("scores")
    return compile_model(save_model(folder), folder)


def read_names(printed: str) -> list[str]:
    return [line[12:] for line in printed.split("\n")[1:-1]]


@pytest.mark.parametrize(
    ("file", "names", "note"),
    [
        *[
            (TEXT.replace("\n", ending).encode(encoding), NAMES, "")
            for ending in ("\n", "\r\n")
            for encoding in ("utf-8", "utf-8-sig", "utf-16")
        ],
        (f"\ufeff{TEXT}".encode("utf-16-be"), NAMES, ""),
        (b"a\rb\r  c \rd\r\r", ["a", "b", "c", "d"], ""),
        (b"a\nb\nc\n\nd\n", ["a", "b", "c", "d"], ""),
        (b"\na\n\nb\n \nc\n\nd\n", ["a", "b", "c", "d"], ""),
        (b"0 a\n1 b\n2 c\n", ["a", "b", "c", ""], ""),
        (b"1 star\n2 stars\n3 stars\n4 stars", ["1 star", "2 stars", "3 stars", "4 stars"], ""),
        (b"a\n\nc\nd", ["a", "", "c", "d"], ""),
        (b"0 a\n1: b b\n3\td\n2,c\n", ["a", "b b", "c", "d"], ""),
        (b"0 a\n2 c\n", ["a", "", "c", ""], ""),
        (b"1 a\n2 b\n3 c\n4 d\n", ["a", "b", "c", "d"], ""),
        (b"1 cent\n2 cents\n5 cents\n10 cents", ["1 cent", "2 cents", "5 cents", "10 cents"], ""),
        (b"0\n1\n2\n3\n", ["0", "1", "2", "3"], ""),
        (b"Background\na\nb\nc\nd\n", ["a", "b", "c", "d"], "so that is skipped"),
        (b"0 __background__\n1 a\n2 b\n3 c\n4 d", ["a", "b", "c", "d"], "so that is skipped"),
        (
            b"\x1b[2Ja\n\xc2\x9bb\nc\x07\n" + b"d" * 999,
            [r"\x1b[2Ja", r"\x9bb", r"c\x07", "d" * 200 + "..."],
            "",
        ),
    ],
)
def test_files(file: bytes, names: list[str], note: str, compiled: Path, tmp_path: Path) -> None:
    (tmp_path / "labels").write_bytes(file)
    done = call("xla-run", compiled, *TOP, "--labels", tmp_path / "labels")
    assert read_names(done.stdout) == names
    assert note in done.stderr if note else not done.stderr


def test_wrong_files(compiled: Path, tmp_path: Path) -> None:
    path = tmp_path / "labels"
    assert "can't open" in refusal("run", compiled, *TOP, "--labels", path)
    for count in (0, 2, 3, 5, 9):
        path.write_text("name\n" * count)
        message = refusal("run", compiled, *TOP, "--labels", path)
        assert f"has {count} labels, but the first output has 4 classes" in message
    for encoding in ("cp1252", "gbk", "utf-16-le", "utf-16-be"):
        path.write_text("a\nbée\nc\nd\n", encoding)
        assert "save it as UTF-8" in refusal("run", compiled, *TOP, "--labels", path)
    assert "--print-top" in xlakit("run", compiled, "--labels", path, status=2).stderr


@pytest.mark.parametrize("joined", [False, True])
def test_the_models_own(joined: bool, compiled: Path, tmp_path: Path) -> None:
    """An archive that was joined on counts its positions from its own start."""
    model, stream = save_model(tmp_path), io.BytesIO()
    with zipfile.ZipFile(stream if joined else model, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("vocabulary.txt", "w\nx\ny\nz\n")
        archive.writestr("other_labels.txt", "x\n" * 9)
        archive.writestr("labels.txt", TEXT)
    model.write_bytes(model.read_bytes() + stream.getvalue())
    assert read_names(xlakit("run", model, *TOP).stdout) == NAMES
    assert read_names(call("xla-run", compile_model(model, tmp_path), *TOP).stdout) == NAMES
    assert read_names(call("xla-run", compiled, *TOP, "--labels", model).stdout) == NAMES
    (tmp_path / "mine").write_text("a\nb\nc\nd\n")
    printed = xlakit("run", model, *TOP, "--labels", tmp_path / "mine").stdout
    assert read_names(printed) == ["a", "b", "c", "d"]


def test_labels_of_another_output_are_not_used(compiled: Path, tmp_path: Path) -> None:
    model = save_model(tmp_path)
    with zipfile.ZipFile(model, "a") as archive:
        archive.writestr("labels.txt", "x\n" * 9)
    assert read_names(xlakit("run", model, *TOP).stdout) == [""] * 4
    assert "holds no labels for 4 classes" in refusal("run", compiled, *TOP, "--labels", model)


def test_metadata_chooses_among_files(tmp_path: Path) -> None:
    model = save_model(tmp_path)
    files = {"a_labels.txt": "w\nx\ny\nz\n", "names": TEXT, "z_labels.txt": "p\nq\nr\ns\n"}
    add_metadata(model, [None], ["names"], files)
    assert read_names(xlakit("run", model, *TOP).stdout) == NAMES
    add_metadata(model, [None], [None], files)
    done = xlakit("run", model, *TOP)
    assert read_names(done.stdout) == [""] * 4
    assert "several of the model's files could be the labels" in done.stderr
