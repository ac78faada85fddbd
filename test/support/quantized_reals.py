"""Quantized operators at large sizes. Each function yields names, outputs and their real values."""

import math
from itertools import product

import numpy as np

from support.operator_grid import i32, window
from support.quantized_grid import Quantized
from support.tflite import SAME, VALID, options


class Known(Quantized):
    """Knows the real values of its inputs."""

    def real(self, tensor):
        entry = self.graph.tensors[tensor]
        scale, zero = self.parameters(tensor)
        return (self.feeds[entry.name].astype("f8") - zero) * scale

    def parameters(self, tensor):
        grid = self.graph.tensors[tensor].quantization
        return float(np.float32(grid.scale[0])), grid.zeroPoint[0]

    def stored(self, tensor, real):
        """Returns where `real` lies among the integers of `tensor`."""
        if not self.graph.tensors[tensor].quantization:
            return real.astype("f8")
        scale, zero = self.parameters(tensor)
        return np.clip(real / scale + zero, self.limits.min, self.limits.max)

    def given(self, data, grid):
        return self.input(np.asarray(data, self.dtype), None, grid)

    def every(self, grid, least=None):
        return self.given(
            np.arange(self.limits.min if least is None else least, self.limits.max + 1), grid
        )


def blend(image, axis, size, align, half):
    length = image.shape[axis]
    scale = (length - align) / (size - align)
    at = np.clip((np.arange(size) + half / 2) * scale - half / 2, 0, length - 1)
    low = np.floor(at).astype(int)
    past = np.expand_dims(at - low, (1, 2) if axis == 1 else 1)
    return (
        image.take(low, axis) * (1 - past)
        + image.take(np.minimum(low + 1, length - 1), axis) * past
    )


def resizes(m):
    grid = m.grid()
    x = m.feed(1, 6, 500, 2, grid=grid)
    for size, (align, half) in product([(15, 1250), (4, 333)], [(0, 0), (1, 0), (0, 1)]):
        table = options("ResizeBilinear", alignCorners=align, halfPixelCenters=half)
        real = blend(blend(m.real(x), 1, size[0], align, half), 2, size[1], align, half)
        yield (
            f"resize {size} {align} {half}",
            m.result("RESIZE_BILINEAR", [x, i32(*size)], table, grid),
            real,
        )


def softmax(m):
    for extent, length in [(6, 10), (0.5, 100), (6, 1000), (40, 1000), (0.5, 400), (12, 30000)]:
        data = m.rng.integers(m.limits.min, m.limits.max // 2, (30000 // length, length))
        data[:, 0] = m.limits.max
        x = m.given(data, m.grid(extent))
        shifted = m.real(x) - m.real(x).max(-1, keepdims=True)
        logs = shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))
        output = m.result("SOFTMAX", [x], options("Softmax", beta=1.0), m.shares)
        yield f"softmax {extent} {length}", output, np.exp(logs)
        if m.limits.bits == 8:
            yield (
                f"log_softmax {extent} {length}",
                m.result("LOG_SOFTMAX", [x], grid=(1 / 16, m.limits.max)),
                logs,
            )


def reductions(m):
    for side, channels in [(7, 300), (56, 20), (300, 2)]:
        grid = m.grid()
        floors = m.rng.integers(m.limits.min, m.limits.max, channels)
        x = m.given(m.rng.integers(floors, m.limits.max, (1, side, side, channels)), grid)
        mean = m.real(x).mean((1, 2), keepdims=True)
        for keep, other in product((False, True), (grid, m.grid())):
            output = m.result("MEAN", [x, i32(1, 2)], options("Reducer", keepDims=keep), other)
            yield f"mean {side} {keep} {other is grid}", output, mean if keep else mean[:, 0, 0]
        output = m.result("SUM", [x, i32(1, 2)], options("Reducer"), m.grid(4 * side**2))
        yield f"sum {side}", output, mean[:, 0, 0] * side**2
        if side < 300 or m.limits.bits == 8:
            table = window("Pool2D", VALID, filterHeight=side, filterWidth=side)
            yield f"pool {side}", m.result("AVERAGE_POOL_2D", [x], table, grid), mean
    for length in (3, 2000) * (m.limits.bits == 8):
        x = m.feed(20000 // length, length)
        real = m.real(x) / np.linalg.norm(m.real(x), axis=-1, keepdims=True)
        yield (
            f"l2 {length}",
            m.result("L2_NORMALIZATION", [x], options("L2Norm"), m.signed_unit),
            real,
        )


def functions(m):
    erfc = np.vectorize(math.erfc)
    cases = {
        "LEAKY_RELU": lambda x: np.where(x > 0, x, x * np.float32(0.2)),
        "GELU": lambda x: x * erfc(-x / 2**0.5) / 2,
        "QUANTIZE": lambda x: x,
        "RELU": lambda x: np.maximum(x, 0),
        "LOGISTIC": lambda x: 1 / (1 + np.exp(-x)),
        "TANH": np.tanh,
    }
    if m.limits.bits == 8:
        cases["HARD_SWISH"] = lambda x: x * np.clip(x + 3, 0, 6) / 6
        cases["RELU6"] = lambda x: np.clip(x, 0, 6)
    if m.dtype == "i1":
        cases["ELU"] = lambda x: np.where(x < 0, np.expm1(x), x)
    if m.dtype != "u1":
        cases |= {"ABS": np.abs, "EXP": np.exp, "LOG": np.log, "SQRT": np.sqrt}
        cases["RSQRT"] = lambda x: x**-0.5
    tables = {"LEAKY_RELU": options("LeakyRelu", alpha=0.2), "GELU": options("Gelu")}
    grids = {"LOGISTIC": m.shares, "TANH": m.signed_unit}
    for (code, function), (extent, reach) in product(
        cases.items(), [(4, 4), (40, 6), (1, 9), (200, 200), (0.2, 0.1)]
    ):
        grid = m.grid(extent)
        x = m.every(grid, grid[1] + 1 if code in ("LOG", "SQRT", "RSQRT") else None)
        output = m.result(code, [x], tables.get(code), grids.get(code, m.grid(reach)))
        yield f"{code} {extent}", output, function(m.real(x))


def pairs(m):
    cases = {"ADD": np.add, "SUB": np.subtract, "MUL": np.multiply}
    if m.dtype == "i1":
        cases["SQUARED_DIFFERENCE"] = lambda x, y: (x - y) ** 2
    for (code, function), reach in product(cases.items(), (0.5, 20)):
        x, y = m.feed(20000), m.feed(20000, grid=m.grid(1))
        table = options(code.title().replace("_", ""))
        yield (
            f"{code} {reach}",
            m.result(code, [x, y], table, m.grid(reach)),
            function(m.real(x), m.real(y)),
        )
    x, slopes = (
        m.feed(1, 30, 30, 20),
        m.rng.integers(0, 127, (1, 1, 20), "u1" if m.dtype == "u1" else "i1"),
    )
    real = np.where(m.real(x) < 0, m.real(x) * slopes / 128, m.real(x))
    yield "prelu", m.result("PRELU", [x, m.constant(slopes, (1 / 128, 0))]), real
    for extent in (4, 0.01):
        x, y = m.feed(20000, grid=m.grid(extent)), m.feed(20000, grid=m.grid(extent))
        yield f"less {extent}", m.op("LESS", [x, y], dtype="?"), m.real(x) < m.real(y)


def layers(m):
    depth, grid = 4096, m.grid()
    x = m.feed(1, 6, 6, depth, grid=grid)
    for code, shape, table in [
        ("FULLY_CONNECTED", (16, depth), options("FullyConnected")),
        ("CONV_2D", (16, 1, 1, depth), window("Conv2D", SAME)),
    ]:
        weights, bias = m.weights(grid, shape, 0, per_channel=False)
        (scale, zero), buffers = m.parameters(weights), m.root.buffers
        values = buffers[m.graph.tensors[weights].buffer].data.view(
            "u1" if m.dtype == "u1" else "i1"
        )
        offsets = buffers[m.graph.tensors[bias].buffer].data.view("i8" if m.dtype == "i2" else "i4")
        real = (
            m.real(x) @ (values.reshape(16, depth).T - np.float64(zero)) + offsets * grid[0]
        ) * scale
        yield (
            code,
            m.result(code, [x, weights, bias], table),
            real.reshape(-1, 16) if len(shape) == 2 else real,
        )
    if m.dtype != "u1":
        x, y = m.feed(1, 20, depth), m.feed(1, depth, 20)
        output = m.result("BATCH_MATMUL", [x, y], options("BatchMatMul"), m.grid(900))
        yield "matmul", output, m.real(x) @ m.real(y)


FAMILIES = [resizes, softmax, reductions, functions, pairs, layers]
