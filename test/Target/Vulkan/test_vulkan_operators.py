"""Each operator gives LiteRT's numbers on the GPU, and stays off the host if it can."""

import re
import zlib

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
    recurrent,
    resizes,
)
from support.tflite import run_litert
from support.tools import assert_matches, run

RUN_TIME_SHAPE = "a shape that is known only at run time"
SCALARS = "scalars and shapes beside other host work"
CONTROL, STATE, EMPTY = "control flow", "the model's state", "an empty tensor"
# A loop's counter stays on the host with the loop.
LOOP = {CONTROL, SCALARS}

# The cases that use the host, each with exactly these reasons. A pattern matches a whole name.
HOST_REASONS = {
    # An input's values give the size of the result.
    "(RESHAPE|PAD|TILE|SLICE)-1|FILL-0|STRIDED_SLICE-[135]|(WHERE|UNIQUE)-.*": {RUN_TIME_SHAPE},
    # So they do here, after some arithmetic.
    "STRIDED_SLICE-[78]|(RANGE|SEGMENT_SUM)-.*": {RUN_TIME_SHAPE, SCALARS},
    # The list of kept boxes starts empty, and grows in a loop.
    "(NON_MAX_SUPPRESSION_V.|TFLite_Detection_PostProcess)-.*": {EMPTY, RUN_TIME_SHAPE, *LOOP},
    "IF-.*": {CONTROL},
    "WHILE-.*": LOOP,
    "(LSTM|RNN|SVDF)-.*|CALL_ONCE-0": {STATE},
    ".*_SEQUENCE_(LSTM|RNN)-.*|CALL_ONCE-1": {STATE, *LOOP},
}
# An integer LSTM's products have 32 bits, and inputs whose zero point is not 0.
QUANTIZED_HOST_REASONS = {recurrent: {STATE, *LOOP}}


def get_host_reasons(name):
    return next((x for pattern, x in HOST_REASONS.items() if re.fullmatch(pattern, name)), set())


def run_both(model, path, folder, host_reasons):
    """Returns the name of each output, the GPU's array, and LiteRT's."""
    # Half of the models get all that a description can unlock.
    words = ["", "auto,discrete,compute-units=132,integer-dot"][zlib.crc32(path.read_bytes()) % 2]
    compiled = vulkan.compile_model(path, folder, "--device-description", words)
    placement = vulkan.GPUProgram(compiled).placement
    assert set(re.findall(r"^  \d+ for ([^:,\n]+)", placement, re.M)) == host_reasons, placement
    actual = run(compiled, folder, model.feeds, "--repeat", model.runs)
    expected = run_litert(path, model.feeds, model.runs, model.default_kernels or model.kernels)
    assert list(actual) == list(expected)
    return [(name, actual[name], expected[name]) for name in expected]


@pytest.mark.parametrize("name", GRID)
def test_operator(name, tmp_path):
    model = build_model(name)
    path = model.save(tmp_path)
    for _, actual, expected in run_both(model, path, tmp_path, get_host_reasons(name)):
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
    host_reasons = QUANTIZED_HOST_REASONS.get(build, set())
    for name, actual, expected in run_both(model, path, tmp_path, host_reasons):
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        assert np.abs(actual.astype("i8") - expected).max() <= steps, name
