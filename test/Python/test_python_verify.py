"""verify names the node with a planted wrong weight, against each kind of reference."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xlakit
from support import tools
from support.operator_grid import reals, window
from support.operator_grid.layers import quantized_weights
from support.tflite import Model, options
from support.tools import DIGITS, save_inputs

FILTERS = [reals(4, 3, 3, 4) / 3 for _ in range(3)]
IMAGE = reals(1, 9, 9, 4)


def write_tflite(folder, planted=None):
    folder.mkdir()
    m = Model()
    x = m.input(IMAGE, "image")
    for i, weights in enumerate(map(np.copy, FILTERS)):
        weights[2, 1, 1, 0] += 0.5 * (i == planted)
        x = m.op("CONV_2D", [x, weights, np.zeros(4, "f4")], window("Conv2D"), name=f"conv{i}")
        x = m.op("TANH", [x], name=f"tanh{i}")
    # Two results of one type, of which the graph does not say which is which.
    halves = m.op("SPLIT", [np.array(3, "i4"), x], options("Split", numSplits=2), count=2)
    return m.save(folder, [m.op("SUB", halves[::-1], name="difference")])


def test_against_o0_is_the_command(tmp_path):
    path = write_tflite(tmp_path / "good")
    result = xlakit.load(path).verify({"image": IMAGE})
    command = ["verify", path, "--inputs", save_inputs(tmp_path, {"image": IMAGE})]
    assert (result.agrees, result.node) == (True, None)
    assert result == json.loads(tools.xlakit(*command, "--json").stdout)
    assert f"{result}\n" == tools.xlakit(*command).stdout


def test_against_a_model(tmp_path):
    good = xlakit.load(write_tflite(tmp_path / "good"))
    result = xlakit.load(write_tflite(tmp_path / "bad", 2)).verify(against=good, target="vulkan")
    assert (result.agrees, result.node) == (False, "conv2")


def test_against_litert(tmp_path):
    good = write_tflite(tmp_path / "good")
    result = xlakit.load(good).verify(IMAGE, against="litert")
    assert (result.agrees, result["compared"], result["values"]) == (True, 7, 9)

    bad = xlakit.load(write_tflite(tmp_path / "bad", 1))
    assert bad.verify(IMAGE, against="litert").agrees
    result = bad.verify(IMAGE, against="litert", original=good)
    assert result.node == "conv1"
    assert result["divergence"]["inputs"][0]["name"] == "tanh0"
    assert "node 'conv1' (conv2d) is the first to diverge" in str(result)
    assert "tensorflow" not in sys.modules


def test_nearer_than_the_reference_kernel(tmp_path):
    m, x = Model(), reals(5, 40, low=0)
    weights = quantized_weights(m, reals(7, 40))
    m.op("FULLY_CONNECTED", [m.input(x), weights, -1], options("FullyConnected"))
    good = m.save(tmp_path).rename(tmp_path / "good.tflite")
    assert xlakit.load(good).verify(x, against="litert").agrees
    m.graph.tensors[weights].quantization.scale[0] *= 1.05
    assert not xlakit.load(m.save(tmp_path)).verify(x, against="litert", original=good).agrees


@pytest.fixture(scope="module")
def tensorflow_models(tmp_path_factory):
    """Each format, as `good` and with a wrong weight in the node 'second' as `bad`."""
    folder = tmp_path_factory.mktemp("tensorflow")
    script = Path(__file__).with_name("write_tensorflow_models.py")
    subprocess.run([sys.executable, script, folder], check=True)
    return folder


@pytest.mark.parametrize("name", ["graph.pb", "v1", "v2"])
def test_against_tensorflow(tensorflow_models, name):
    keywords = {"input_shapes": {"x": [2, 4]}} | ({"out_nodes": "y"} if name == "graph.pb" else {})
    bad = xlakit.load(tensorflow_models / "bad" / name, **keywords)
    result = bad.verify(against="tensorflow", original=tensorflow_models / "good" / name)
    assert result.node == "second"
    assert result["compared"] >= 6
    assert "tensorflow" not in sys.modules


def test_a_conversion_against_tensorflow(tensorflow_models, tmp_path):
    original = tensorflow_models / "good/graph.pb"
    xlakit.load(original, input_shapes={"x": [2, 4]}, out_nodes="y").save(tmp_path / "out.tflite")
    result = xlakit.load(tmp_path / "out.tflite").verify(against="tensorflow", original=original)
    assert result.agrees
    assert result["compared"] > 1


def test_refusals(model, tmp_path, monkeypatch):
    def refuses(text, **keywords):
        with pytest.raises((xlakit.Error, ValueError), match=re.escape(text)):
            model.verify(**keywords)

    refuses("not 'onnx'", against="onnx")
    refuses("original needs against='litert'", original="model.pb")
    refuses("tolerance must be from 0 to 1", tolerance=-1)
    refuses("input 'image' must be float32[1, 8, 8, 1]", inputs=IMAGE, against="litert")
    refuses("seven.npy': it is not a .tflite", against="litert", original=DIGITS / "seven.npy")
    m = Model()
    other = m.save(tmp_path, [m.op("NEG", [m.input(IMAGE)])])
    refuses("it has no input 'image'", against="litert", original=other)
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    refuses("needs TensorFlow: pip install tensorflow", against="tensorflow")
    assert model.verify().agrees


def test_what_overflows_float16_is_named():
    model, seven = xlakit.load(DIGITS / "model.tflite"), np.load(DIGITS / "seven.npy")
    assert model.verify(seven, target="vulkan", precision="f16").overflow is None
    result = model.verify(seven * 1e6, target="vulkan", precision="f16")
    assert (result.agrees, result.overflow) == (False, "image")
