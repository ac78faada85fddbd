"""Quantized operators against LiteRT's reference kernels."""

from itertools import product

import numpy as np
import pytest
from support.operator_grid import WINDOWS, i32, window
from support.tflite import RELU, RELU6, SAME, Model, options, run_litert
from support.tools import PATHS, run

TYPES = ["i1", "u1", "i2"]


class Quantized(Model):
    """Makes up tensors of one stored type, whose real values span about `extent` either way."""

    def __init__(self, dtype):
        super().__init__()
        self.dtype, self.rng = np.dtype(dtype), np.random.default_rng(0)
        self.limits = np.iinfo(self.dtype)

    def grid(self, extent=4):
        scale = float(np.float32(self.rng.uniform(1.5, 2.5) * extent / 2**self.limits.bits))
        middle = (self.limits.min + self.limits.max + 1) // 2
        return scale, middle + (int(self.rng.integers(-20, 20)) if self.limits.bits == 8 else 0)

    def feed(self, *shape, grid=None):
        data = self.rng.integers(self.limits.min, self.limits.max, shape, self.dtype, endpoint=True)
        return self.input(data, None, grid or self.grid())

    def result(self, code, operands, table=None, grid=None):
        return self.op(code, operands, table, dtype=self.dtype, quantization=grid or self.grid())

    def weights(self, input_grid, shape, axis, per_channel=True):
        """Returns a filter and a bias."""
        channels, legacy = shape[axis], self.dtype == np.uint8
        count = channels if per_channel and not legacy else 1
        depth = np.prod(shape) / channels
        scales = np.float32(self.rng.uniform(0.5, 1.5, count) / 100 / np.sqrt(depth))
        values = self.rng.integers(-127, 128, shape) + 128 * legacy
        weights = self.constant(
            values.astype("u1" if legacy else "i1"), (scales, [131 * legacy] * count)
        )
        self.graph.tensors[weights].quantization.quantizedDimension = axis
        bias = self.rng.integers(-3000, 3000, channels).astype(
            "i8" if self.limits.bits == 16 else "i4"
        )
        return weights, self.constant(bias, (scales * np.float32(input_grid[0]), [0] * count))


def convolutions(m):
    for image, size, settings in WINDOWS:
        grid = m.grid()
        x = m.feed(*image, 6, grid=grid)
        yield m.result(
            "CONV_2D", [x, *m.weights(grid, (17, *size, 6), 0)], window("Conv2D", **settings)
        )
        for multiplier in (1, 2):
            table = window("DepthwiseConv2D", depthMultiplier=multiplier, **settings)
            yield m.result(
                "DEPTHWISE_CONV_2D", [x, *m.weights(grid, (1, *size, 6 * multiplier), 3)], table
            )
    weights, bias = m.weights(grid, (5, 3, 3, 6), 0)
    yield m.result(
        "TRANSPOSE_CONV",
        [i32(1, 18, 80, 5), weights, x, bias],
        window("TransposeConv", SAME, (2, 2)),
    )


def dense(m):
    grid = m.grid()
    x = m.feed(300, 70, grid=grid)
    for per_channel in (False, True):
        table = options("FullyConnected", fusedActivationFunction=RELU * per_channel)
        yield m.result("FULLY_CONNECTED", [x, *m.weights(grid, (99, 70), 0, per_channel)], table)


def pools(m):
    grid = m.grid()
    for (image, size, settings), code in product(WINDOWS[:-1], ("AVERAGE_POOL_2D", "MAX_POOL_2D")):
        table = window("Pool2D", filterHeight=size[0], filterWidth=size[1], **settings)
        yield m.result(code, [m.feed(*image, 9, grid=grid)], table, grid)


def arithmetic(m):
    for kind, shape in product(("Add", "Sub", "Mul"), [(200, 99), (99,)]):
        table = options(kind, fusedActivationFunction=RELU6 * (len(shape) == 1))
        yield m.result(kind.upper(), [m.feed(200, 99), m.feed(*shape)], table)
    for code in ("QUANTIZE", "RELU", "RELU6", "RELU_N1_TO_1")[: 4 if m.limits.bits == 8 else 2]:
        yield m.result(code, [m.feed(2000)])
    if m.limits.bits == 8:
        yield m.op("ARG_MAX", [m.feed(20, 30), i32(1)], options("ArgMax", outputType=2), dtype="i4")


def softmax(m):
    for extent, length in product((0.5, 6, 40), (2, 10, 200)):
        x = m.feed(100, length, grid=m.grid(extent))
        yield m.result("SOFTMAX", [x], options("Softmax", beta=1.0), (1 / 256, m.limits.min))


def through_floats(m):
    middle, grid = m.limits.min + 128, m.grid()
    yield m.result("LOGISTIC", [m.feed(999)], grid=(1 / 256, m.limits.min))
    yield m.result("TANH", [m.feed(999)], grid=(1 / 128, middle))
    yield m.result("LOG_SOFTMAX", [m.feed(50, 9)], grid=(1 / 16, m.limits.max))
    yield m.result("HARD_SWISH", [m.feed(999)])
    yield m.result("LEAKY_RELU", [m.feed(999)], options("LeakyRelu", alpha=0.2))
    yield m.result("MAXIMUM", [m.feed(999, grid=grid), m.feed(999, grid=grid)], grid=grid)
    yield m.result("MEAN", [m.feed(2, 5, 5, 30), i32(1, 2)], options("Reducer"), m.grid(2))
    yield m.result(
        "RESIZE_BILINEAR",
        [m.feed(1, 5, 5, 3, grid=grid), i32(10, 20)],
        options("ResizeBilinear"),
        grid,
    )


EXACT = [*product((convolutions, dense, pools, arithmetic), TYPES), *product([softmax], TYPES[:2])]


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize(
    ("build", "dtype", "steps"),
    [(*case, 0) for case in EXACT] + [(through_floats, t, 1) for t in TYPES[:2]],
)
def test_steps_from_the_reference(build, dtype, steps, path, tmp_path):
    # The tuned path requantizes bytes in floats.
    if path == "tuned" and dtype != "i2" and build in (convolutions, dense, arithmetic):
        steps = 1
    model = Quantized(dtype)
    file = model.save(tmp_path, list(build(model)))
    actual = run(file, tmp_path, model.feeds, *PATHS[path])
    for name, expected in run_litert(file, model.feeds).items():
        assert (actual[name].dtype, actual[name].shape) == (expected.dtype, expected.shape)
        assert len(np.unique(expected)) > 1, name
        assert np.abs(actual[name].astype("i8") - expected).max() <= steps, name
