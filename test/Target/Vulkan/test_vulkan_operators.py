"""Each operator gives LiteRT's numbers on the GPU, and stays off the host if it can."""

import numpy as np
import pytest
from support import vulkan
from support.operator_grid import GRID, build_model
from support.quantized_grid import (
    Quantized,
    arithmetic,
    convolutions,
    dense,
    list_for_default_path,
    products,
    resizes,
)
from support.tflite import run_litert
from support.tools import assert_matches, run

# A model may use the host only if it has one of these.
NEEDS_THE_HOST = {"a shape that is known only at run time", "control flow", "the model's state"}


def run_both(model, path, folder):
    """Returns the name of each output, the GPU's array, and LiteRT's."""
    compiled = vulkan.compile_model(path, folder)
    placement = vulkan.GPUProgram(compiled).placement
    assert placement.endswith("; 0 on the host\n") or any(x in placement for x in NEEDS_THE_HOST)
    actual = run(compiled, folder, model.feeds, "--repeat", model.runs)
    expected = run_litert(path, model.feeds, model.runs, model.default_kernels or model.kernels)
    assert list(actual) == list(expected)
    return [(name, actual[name], expected[name]) for name in expected]


@pytest.mark.parametrize("name", GRID)
def test_operator(name, tmp_path):
    model = build_model(name)
    for _, actual, expected in run_both(model, model.save(tmp_path), tmp_path):
        assert_matches(actual, expected)


# The reference's resize blends in floats, which a GPU may round another way.
@pytest.mark.parametrize(
    ("build", "dtype", "steps"),
    list_for_default_path([convolutions, arithmetic, products, resizes]),
)
def test_quantized(build, dtype, steps, tmp_path):
    # This scales in floats at every width.
    if build is dense:
        steps = 1
    model = Quantized(dtype)
    path = model.save(tmp_path, list(build(model)))
    for name, actual, expected in run_both(model, path, tmp_path):
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        assert np.abs(actual.astype("i8") - expected).max() <= steps, name
