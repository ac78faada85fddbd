"""What xlakit inspect says of each target, and what it draws."""

import json
from xml.etree import ElementTree

import numpy as np
from support.operator_grid import build_model, reals, window
from support.tflite import Model
from support.tools import refusal, xlakit

SVG = "{http://www.w3.org/2000/svg}"


def inspect(model, *flags):
    return json.loads(xlakit("inspect", model, "--json", *flags).stdout)


def write_convolutions(folder, name="y"):
    m = Model()
    x = m.input(reals(1, 16, 16, 8), "x")
    for node in ("first", name):
        x = m.op("CONV_2D", [x, reals(8, 2, 2, 8), reals(8)], window("Conv2D"), name=node)
    return m.save(folder)


def test_arena_and_targets(tmp_path):
    model = write_convolutions(tmp_path)
    summary = inspect(model)
    assert summary["refusals"] == {"cpu": None, "tflite": None, "vulkan": None}
    tensor = 16 * 16 * 8 * 4
    assert tensor / 16 <= summary["arena_bytes"] <= 4 * tensor
    assert f"arena: {summary['arena_bytes']:,} bytes" in xlakit("inspect", model).stdout
    assert inspect(model, "--target", "tflite")["refusals"] == {"tflite": None}
    assert inspect(model, "--target", "none")["arena_bytes"] is None


def test_what_a_target_would_refuse(tmp_path):
    m = Model()
    m.op("SIN", [m.input(np.zeros(3))], dtype="f8", name="wave")
    text = xlakit("inspect", m.save(tmp_path)).stdout
    assert "cpu: takes every op" in text
    assert "sin on float64: 1 node, 'wave'" in text.partition("tflite: ")[2]
    assert "1 on the host" in text.partition("vulkan: ")[2]
    assert "sin on float64" in refusal("inspect", m.save(tmp_path), "--target", "tflite")


def draw(model, folder):
    """Returns the lines of text in each kind of thing."""
    xlakit("inspect", model, "--svg", folder / "graph.svg")
    things = {"node": [], "cluster": [], "edge": []}
    for group in ElementTree.parse(folder / "graph.svg").iter(f"{SVG}g"):
        things.get(group.get("class"), []).append([x.text for x in group.findall(f"{SVG}text")])
    return things


def test_picture_keeps_names_as_text(tmp_path):
    name = '<b>"&\\N</b>'
    things = draw(write_convolutions(tmp_path, name), tmp_path)
    shape = "float32[1, 16, 16, 8]"
    assert things["node"] == [
        ["x", shape],
        ["conv2d 2x2", "first", shape],
        ["conv2d 2x2", name, shape],
        [name, shape],
    ]
    assert len(things["edge"]) == 3


def test_loops_are_boxes(tmp_path):
    things = draw(build_model("WHILE-0").save(tmp_path), tmp_path)
    assert things["cluster"][0][0].startswith("loop ")
    assert {"carry 0", "next carry 0", "go on?"} <= {lines[0] for lines in things["node"]}


def test_picture_never_replaces_the_model(tmp_path):
    model = write_convolutions(tmp_path)
    assert "would overwrite the model" in refusal("inspect", model, "--svg", model)
