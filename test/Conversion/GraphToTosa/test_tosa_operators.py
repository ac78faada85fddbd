"""Operators give LiteRT's numbers through TOSA and upstream's lowering."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest
from support import quantized_grid as grid
from support.operator_grid import GRID, build_model
from support.tflite import run_litert
from support.tools import assert_matches, call
from support.tosa import convert, run_like

# The shapes of their results depend on their data.
DYNAMIC = ["RESHAPE-1", "WHERE-0", "RANGE-0", "UNIQUE-0", "NON_MAX_SUPPRESSION_V4-0"]
REFUSED = (*DYNAMIC, "FILL", "SEGMENT_SUM", "STRIDED_SLICE-8", "NON_MAX", "TFLite_", "BITCAST-0")
# The first case of each operator, and each fourth.
SELECTION = [x for x in GRID if int(x.split("-")[-1]) % 4 == 0 and not x.startswith(REFUSED)]
SELECTION += ["BITCAST-1", "CALL_ONCE-1", "IF-1", "WHILE-1"]
# The outputs that may be one step off. All others are bit for bit.
INEXACT = {
    "u1": ("l2_norm", "resize", "log_softmax", "div", "concatenation"),
    "i1": ("l2_norm",),
    "i2": ("resize", "fully_connected"),
}


@pytest.mark.parametrize("name", SELECTION)
def test_operator(name: str, tmp_path: Path) -> None:
    model = build_model(name)
    path = model.save(tmp_path)
    expected = run_litert(path, model.feeds, model.runs, model.kernels)
    for key, array in run_like(convert(path, tmp_path), model.feeds, expected, model.runs).items():
        assert_matches(array, expected[key])


@pytest.mark.parametrize("name", DYNAMIC)
def test_a_dynamic_shape_is_refused(name: str, tmp_path: Path) -> None:
    text = call("xla-translate", "--tflite-to-mlir", build_model(name).save(tmp_path)).stdout
    message = call("xla-opt", "--graph-to-tosa", input=text, status=1).stderr
    assert f"that gives a dynamic shape: 1 node, '{name.split('-')[0].lower()}0'" in message
    assert len(message.splitlines()) <= 10


@pytest.mark.parametrize(("build", "dtype"), [case[:2] for case in grid.QUANTIZED_GRID])
def test_quantized(build: Any, dtype: str, tmp_path: Path) -> None:
    model = grid.Quantized(dtype)
    outputs = list(build(model))
    # Upstream can't lower a strided transposed convolution of 16 bits by 8.
    if (build, dtype) == (grid.convolutions, "i2"):
        model.graph.operators.pop()
        outputs.pop()
    path = model.save(tmp_path, outputs)
    expected = run_litert(path, model.feeds, model.runs)
    for key, array in run_like(convert(path, tmp_path), model.feeds, expected, model.runs).items():
        assert (array.dtype, array.shape) == (expected[key].dtype, expected[key].shape)
        error = np.abs(array.astype("i8") - expected[key]).max()
        assert error <= key.startswith(INEXACT[dtype]), key
