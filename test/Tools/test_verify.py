"""xlakit verify names the node at fault, and no other."""

import json
import re

import numpy as np
import pytest
from support.operator_grid import GRID, build_model, reals, window
from support.quantized_grid import Quantized
from support.tflite import Model, options
from support.tools import BUILD, DIGITS, refusal, save_inputs, xlakit

FILTERS = [reals(4, 3, 3, 4) / 3 for _ in range(4)]
IMAGE = reals(1, 9, 9, 4)


def write_network(folder, planted=None, change=0.5):
    """Layer `planted` gets one wrong weight."""
    folder.mkdir(exist_ok=True)
    m = Model()
    x = m.input(IMAGE, "image")
    for i, weights in enumerate(map(np.copy, FILTERS)):
        weights[2, 1, 1, 0] += change if i == planted else 0
        x = m.op("CONV_2D", [x, weights, np.zeros(4, "f4")], window("Conv2D"), name=f"conv{i}")
        x = m.op("TANH", [x], name=f"tanh{i}")
    return m.save(folder)


def verify(*arguments, status):
    return json.loads(xlakit("verify", *arguments, "--json", status=status).stdout)


@pytest.mark.parametrize("target", ["cpu", "vulkan"])
def test_agreement(target, tmp_path):
    report = verify(write_network(tmp_path), "--target", target, status=0)
    assert (report["values"], report["compared"], report["divergence"]) == (8, 8, None)
    assert 0 < report["outputs"][0]["error"] < 1e-4


@pytest.mark.parametrize(("planted", "target"), [(0, "cpu"), (2, "cpu"), (3, "vulkan")])
def test_planted_weight(planted, target, tmp_path):
    good, bad = write_network(tmp_path / "good"), write_network(tmp_path / "bad", planted)
    flags = ["--reference", good, "--target", target, "-i", save_inputs(tmp_path, {"image": IMAGE})]
    found = verify(bad, *flags, status=1)["divergence"]
    assert (found["nodes"], found["op"], found["index"][3]) == ([f"conv{planted}"], "conv2d", 2)
    [source] = found["inputs"]
    assert source["name"] == (f"tanh{planted - 1}" if planted else "image")
    assert planted or (source["min"], source["max"]) == (IMAGE.min(), IMAGE.max())
    # The weight's error times its input.
    assert found["error"] == pytest.approx(0.5 * max(source["max"], -source["min"]), rel=0.1)


def test_text(tmp_path):
    good, bad = write_network(tmp_path / "good"), write_network(tmp_path / "bad", 1, np.nan)
    done = xlakit("verify", bad, "--reference", good, status=1)
    assert "node 'conv1' (conv2d) is the first to diverge" in done.stdout
    assert "it has nan" in done.stdout
    assert "its input 'tanh0', float32[1, 9, 9, 4], is from -" in done.stdout


def test_tolerance(tmp_path):
    good, bad = write_network(tmp_path / "good"), write_network(tmp_path / "bad", 1, 0.01)
    verify(bad, "--reference", good, status=1)
    verify(bad, "--reference", good, "--tolerance", 0.01, status=0)


def test_steps_do_not_add_up(tmp_path):
    m = Quantized("i1")
    grid = m.grid()
    x = m.feed(1, 40, 40, 16, grid=grid)
    for _ in range(12):
        operands, grid = [x, *m.weights(grid, (16, 3, 3, 16), 0)], m.grid(2)
        x = m.result("CONV_2D", operands, window("Conv2D"), grid)
    assert verify(m.save(tmp_path), status=0)["compared"] == 12


@pytest.mark.parametrize(
    "name", [x for x in GRID if re.match("WHILE|IF|CALL_ONCE|SVDF|TOPK|WHERE", x)]
)
def test_loops_state_and_dynamic_shapes(name, tmp_path):
    model = build_model(name)
    report = verify(model.save(tmp_path), "-i", save_inputs(tmp_path, model.feeds), status=0)
    assert report["compared"] == report["values"] > 0


def test_fault_that_needs_the_whole_model(tmp_path):
    m = Model()
    x = m.input(IMAGE)
    for i in range(9):
        x = (
            m.custom("Fickle", [x], name="fickle", shape=m.feeds["x0"].shape)
            if i == 5
            else m.op("SIN", [x], name=f"sin{i}")
        )
    flags = ["--custom-op-lib", BUILD / "test/kernels.so"]
    found = verify(m.save(tmp_path), *flags, status=1)["divergence"]
    assert (found["nodes"], found["only_when_fused"]) == (["fickle"], True)


def test_unrelated_reference(tmp_path):
    m = Model()
    m.op("SOFTMAX", [m.input(IMAGE)], options("Softmax", beta=1))
    model = write_network(tmp_path / "model")
    assert "no node of the same name" in refusal("verify", model, "--reference", m.save(tmp_path))
    refusal("verify", model, "--reference", DIGITS / "model.tflite")


def test_a_reference_kernels_drift_is_not_blamed(tmp_path):
    m, grid = Model(), {"quantization": (1.0, 0)}
    x = m.input(np.zeros((1, 6, 500, 2), "i1"), **grid)
    size, table = np.int32([15, 1250]), options("ResizeBilinear")
    m.op("RESIZE_BILINEAR", [x, size], table, dtype="i1", **grid)
    assert verify(m.save(tmp_path), status=0)["divergence"] is None
