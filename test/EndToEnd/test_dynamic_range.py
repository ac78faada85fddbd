"""Float layers with weights of bytes are as near to the real value as they are in LiteRT."""

import numpy as np
import pytest
from support import vulkan
from support.operator_grid import reals, window
from support.operator_grid.layers import quantized_weights
from support.tflite import VALID, Model, options, run_litert, schema
from support.tools import PATHS, assert_matches, run, save_inputs, xlakit

FLAGS = PATHS | {"vulkan": vulkan.TARGET}
BIAS = np.linspace(-1, 1, 16, dtype="f4")
ROWS = reals(2, 64, 64, low=0)


def add_layers(m, x):
    """Yields layers that XNNPACK is nearer in than the reference, and their real values."""

    def weights(*shape, axis=None):
        stored = quantized_weights(m, reals(*shape), axis)
        tensor = m.graph.tensors[stored]
        steps = m.root.buffers[tensor.buffer].data.view("i1").reshape(shape)
        return stored, (steps.T * np.float64(tensor.quantization.scale)).T

    rows, image = m.input(x), m.input(x.reshape(-1, 8, 8, 64))
    for axis in (None, 0):
        stored, real = weights(16, 64, axis=axis)
        table = options("FullyConnected", keepNumDims=True)
        yield m.op("FULLY_CONNECTED", [rows, stored, BIAS], table), x @ real.T + BIAS
    for axis, stride in [(None, 1), (None, 2), (0, 1)]:
        stored, real = weights(16, 1, 1, 64, axis=axis)
        table = window("Conv2D", padding=VALID, strides=(stride, stride))
        pixels = x.reshape(-1, 8, 8, 64)[:, ::stride, ::stride]
        yield m.op("CONV_2D", [image, stored, BIAS], table), pixels @ real[:, 0, 0].T + BIAS
    for batch, adjoint in [((), False), ((), True), ((len(x),), False)]:
        stored, real = weights(*batch, 64, 16)
        layer = m.op("BATCH_MATMUL", [rows, stored], options("BatchMatMul", adjX=adjoint))
        yield layer, (x.swapaxes(1, 2) if adjoint else x) @ real


def write_layers(x, folder):
    m = Model()
    m.graph.outputs, values = map(list, zip(*add_layers(m, x), strict=True))
    return m.store_shapes(folder), m.feeds, values


@pytest.mark.parametrize("path", ["tuned", "vulkan"])
def test_as_near_as_litert(path, tmp_path):
    x = ROWS * np.float32([1, -1])[:, None, None] * np.exp(reals(2, 64, 1))
    file, feeds, values = write_layers(x, tmp_path)
    ours, theirs = run(file, tmp_path, feeds, *FLAGS[path]), run_litert(file, feeds, 1, "AUTO")
    for key, real in zip(theirs, values, strict=True):
        error, allowed = (np.linalg.norm(y[key].ravel() - real.ravel()) for y in (ours, theirs))
        assert error <= 1.001 * allowed, key


def test_o0_is_the_reference(tmp_path):
    file, feeds, _ = write_layers(ROWS, tmp_path)
    actual = run(file, tmp_path, feeds, "-O0")
    for key, expected in run_litert(file, feeds).items():
        assert_matches(actual[key], expected)


def test_verify_takes_the_nearer_answer(tmp_path):
    file, feeds, _ = write_layers(ROWS, tmp_path)
    assert "no node diverges" in xlakit("verify", file, "-i", save_inputs(tmp_path, feeds)).stdout


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("path", FLAGS)
def test_zeros_stay_exact_and_nothing_hides_a_nan(path, tmp_path):
    x = reals(5, 64, 64, low=0)
    x[0] = 0
    for image, value in enumerate([np.nan, np.inf, -np.inf], 1):
        x[image, 2, 5] = value
    file, feeds, values = write_layers(x, tmp_path)
    for actual, real in zip(run(file, tmp_path, feeds, *FLAGS[path]).values(), values, strict=True):
        actual = actual.reshape(real.shape)
        np.testing.assert_array_equal(actual[0], real[0].astype("f4"))
        assert not np.isfinite(actual[~np.isfinite(real)]).any()
        assert_matches(actual[4], real[4].astype("f4"), 0.02)


def test_weights_stored_as_uint8_round_as_in_litert(tmp_path):
    """XNNPACK leaves them to the reference's arithmetic."""
    m = Model()
    m.graph.outputs = [layer for layer, _ in add_layers(m, ROWS)][:3:2]
    for operator in m.graph.operators[:3:2]:
        m.graph.tensors[operator.inputs[1]].type = schema.TensorType.UINT8
    file = m.store_shapes(tmp_path)
    actual = run(file, tmp_path, m.feeds)
    for key, expected in run_litert(file, m.feeds, 1, "AUTO").items():
        assert_matches(actual[key], expected)
