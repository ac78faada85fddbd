"""A .tflite that was written for a batch of 1 runs another, or names what is in the way."""

import numpy as np
import pytest
from support.operator_grid import i32, reals, window
from support.operator_grid.recurrent import FEATURES, svdf
from support.tflite import Model, options, run_litert
from support.tools import assert_matches, refusal, run


def check(m, folder, batch="3"):
    """Each row must be what LiteRT gives for it alone."""
    path, [(name, sample)] = m.save(folder), m.feeds.items()
    rows = reals(3, *sample.shape[1:])
    shape = ",".join(map(str, [batch, *rows.shape[1:]]))
    flags = ["--input-shape", f"{name}={shape}", "--repeat", m.runs]
    [actual] = run(path, folder, {name: rows}, *flags).values()
    each = [y for row in rows for y in run_litert(path, {name: row[None]}, m.runs).values()]
    assert_matches(actual, np.concatenate(each))


@pytest.mark.parametrize("batch", ["3", "?"])
@pytest.mark.parametrize(
    "shapes", [[(1, 24)], [(1, -1, 2)], [(-1, 4), (1, 6, 4)], [(-1, 4), (1, 2, -1)]], ids=str
)
def test_reshapes(shapes, batch, tmp_path):
    m = Model()
    x = m.input(reals(1, 2, 3, 4))
    for shape in shapes:
        stored = np.zeros(24).reshape(shape).shape
        x = m.op(
            "SOFTMAX", [m.op("RESHAPE", [x, i32(*shape)])], options("Softmax", beta=1), shape=stored
        )
    check(m, tmp_path, batch)


def test_transposed_convolution(tmp_path):
    m = Model()
    operands = [i32(1, 4, 6, 5), reals(5, 3, 3, 4), m.input(reals(1, 2, 3, 4))]
    m.op("TRANSPOSE_CONV", operands, window("TransposeConv", strides=(2, 2)))
    check(m, tmp_path)


def test_state(tmp_path):
    m = Model()
    svdf(m, reals(1, FEATURES), options("SVDF", rank=1), hybrid=False)
    m.graph.tensors[m.graph.operators[0].inputs[4]].shape[0] = 1
    check(m, tmp_path)


@pytest.mark.parametrize(
    ("code", "operands"),
    [
        ("RESHAPE", [i32(6, 4)]),
        ("RESHAPE", [i32(4, -1)]),
        ("SLICE", [i32(0, 0, 0), i32(1, 2, 2)]),
    ],
)
def test_ambiguous_op_is_named(code, operands, tmp_path):
    m = Model()
    m.op(code, [m.input(reals(1, 6, 4)), *operands], name="culprit")
    message = refusal("inspect", m.save(tmp_path), "--input-shape", "x0=3,6,4")
    assert message.startswith("error: node 'culprit': ")
    assert "has batch 1 built in" in message
