"""A node's name stays plain text wherever it goes."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from support.tflite import Model, options
from support.tools import call, compile_model, refusal, run, save_inputs, xlakit

NAME = "\"'\\/../\n\x9b2J<b>&{0}%s*/é"
SHOWN = r"""\/../\x0a\x9b2J<b>&{0}%s*/é"""
FEEDS = {f"{NAME}x": np.float32([5, 6]), f"{NAME}i": np.int32([1])}


@pytest.fixture(scope="module")
def model(tmp_path_factory: pytest.TempPathFactory) -> Path:
    m = Model()
    operands = [m.input(array, name) for name, array in FEEDS.items()]
    m.op("GATHER", operands, options("Gather"), name=NAME)
    return Path(m.save(tmp_path_factory.mktemp("names")))


def assert_plain(text: str) -> None:
    assert SHOWN in text
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", text)


@pytest.mark.parametrize("suffix", [".mlir", ".mlirbc", ".tflite"])
def test_files_keep_it(model: Path, tmp_path: Path, suffix: str) -> None:
    converted = tmp_path / f"model{suffix}"
    xlakit("convert", model, "-o", converted)
    compiled = compile_model(converted, tmp_path)
    assert run(compiled, tmp_path, FEEDS) == {NAME: [6]}
    outside = save_inputs(tmp_path, FEEDS | {f"{NAME}i": np.int32([2])})
    assert_plain(refusal("run", compiled, "--inputs", outside))


def test_reports(model: Path, tmp_path: Path) -> None:
    inputs = ["--inputs", save_inputs(tmp_path, FEEDS)]
    assert_plain(xlakit("run", model, *inputs, "--profile", "--print-top", 1).stdout)
    assert_plain(xlakit("partition", model, "--accelerator", "tidl").stdout)
    unconsumed = ["--out-node", f"{NAME}x", "--show-unconsumed-nodes"]
    assert_plain(xlakit("inspect", model, "--target", "none", *unconsumed).stderr)
    printed = xlakit("inspect", model, "--json", "--svg", tmp_path / "out.svg").stdout
    assert json.loads(printed)["signatures"][0]["outputs"][0]["name"] == NAME
    assert any(
        SHOWN in text for text in ElementTree.parse(tmp_path / "out.svg").getroot().itertext()
    )


def test_errors_of_the_mlir_tools(model: Path, tmp_path: Path) -> None:
    # An error there may have several lines.
    command = ["xla-translate", "--tflite-to-mlir", model, "--out-node", "absent"]
    assert_plain(call(*command, status=1).stderr.replace("\n\\x9b", "\\x0a\\x9b"))
    (tmp_path / "in.mlir").write_text(r"""func.func @f(%x: !tf.value) -> !tf.value {
      %0 = "tf.PartitionedCall"(%x) {f = @f} : (!tf.value) -> !tf.value loc("\1B[2J")
      return %0 : !tf.value
    }""")
    message = call("xla-opt", "--tf-inline-functions", tmp_path / "in.mlir", status=1).stderr
    assert r"\1B[2J" in message
    assert "\x1b" not in message
