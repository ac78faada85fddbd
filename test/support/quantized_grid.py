"""Models that cover the quantized operators. Each function yields the outputs of one."""

from itertools import product

import numpy as np

from support.operator_grid import WINDOWS, i32, window
from support.tflite import RELU, RELU6, SAME, TANH, Model, options

TYPES = ["i1", "u1", "i2"]


class Quantized(Model):
    """Makes up tensors of one stored type, whose real values span about `extent` either way."""

    def __init__(self, dtype):
        super().__init__()
        self.dtype, self.rng = np.dtype(dtype), np.random.default_rng(0)
        self.limits = np.iinfo(self.dtype)
        # The grids that kernels demand of results from 0 to 1, and from -1 to 1.
        wide = self.limits.bits == 16
        self.shares = (2**-15, 0) if wide else (2**-8, self.limits.min)
        self.signed_unit = (2**-15, 0) if wide else (2**-7, self.limits.min + 128)

    def grid(self, extent=4):
        scale = float(np.float32(self.rng.uniform(1.5, 2.5) * extent / 2**self.limits.bits))
        middle = (self.limits.min + self.limits.max + 1) // 2
        return scale, middle + (int(self.rng.integers(-20, 20)) if self.limits.bits == 8 else 0)

    def feed(self, *shape, grid=None, least=None):
        low = self.limits.min if least is None else least
        data = self.rng.integers(low, self.limits.max, shape, self.dtype, endpoint=True)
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
        yield m.result("SOFTMAX", [x], options("Softmax", beta=1.0), m.shares)


def products(m):
    for flag in (False, True):
        operands = [m.feed(2, 19, 30), m.feed(*((25, 30) if flag else (30, 25)))]
        yield m.result("BATCH_MATMUL", operands, options("BatchMatMul", adjY=flag), m.grid(60))


def functions(m):
    yield m.result("LEAKY_RELU", [m.feed(2000)], options("LeakyRelu", alpha=0.2))
    for approximate in (False, True):
        yield m.result("GELU", [m.feed(2000)], options("Gelu", approximate=approximate))
    if m.limits.bits == 8:
        yield m.result("HARD_SWISH", [m.feed(2000)])
    if m.dtype == "i1":
        yield m.result("ELU", [m.feed(2000)])
    if m.dtype != "u1":
        for code in ("ABS", "EXP", "LOG", "SQRT", "RSQRT"):
            grid = m.grid()
            yield m.result(
                code, [m.feed(2000, grid=grid, least=grid[1] if "SQRT" in code else None)]
            )


def squashes(m):
    yield m.result("LOGISTIC", [m.feed(2000, grid=m.grid(8))], grid=m.shares)
    yield m.result("TANH", [m.feed(2000)], grid=m.signed_unit)


def pairs(m):
    grid = m.grid()
    for code in ("MAXIMUM", "MINIMUM"):
        yield m.result(code, [m.feed(20, 99, grid=grid), m.feed(99, grid=grid)], grid=grid)
    slopes = m.constant(
        m.rng.integers(0, 127, (1, 1, 20), "u1" if m.dtype == "u1" else "i1"), (0.01, 9)
    )
    yield m.result("PRELU", [m.feed(1, 9, 9, 20), slopes])
    for code in ("LESS", "GREATER_EQUAL", "EQUAL"):
        other = grid if code == "EQUAL" or m.dtype == "i2" else m.grid()
        small = {"least": m.limits.max - m.limits.max // 12} if code == "EQUAL" else {}
        yield m.op(
            code, [m.feed(40, 99, grid=grid, **small), m.feed(99, grid=other, **small)], dtype="?"
        )
    if m.dtype == "i1":
        yield m.result("SQUARED_DIFFERENCE", [m.feed(20, 99), m.feed(99)], grid=m.grid(30))


def reductions(m):
    grid = m.grid()
    for code, axes, keep in product(("MEAN", "SUM"), [(1, 2), (3,)], (False, True)):
        result = grid if keep else m.grid(1 if code == "MEAN" else 40)
        yield m.result(
            code,
            [m.feed(2, 7, 7, 30, grid=grid), i32(*axes)],
            options("Reducer", keepDims=keep),
            result,
        )
    for code in ("REDUCE_MAX", "REDUCE_MIN"):
        yield m.result(code, [m.feed(40, 5, grid=grid), i32(1)], options("Reducer"), grid)
    for length in (3, 90) * (m.limits.bits == 8):
        yield m.result("L2_NORMALIZATION", [m.feed(200, length)], options("L2Norm"), m.signed_unit)


def resizes(m):
    grid = m.grid()
    for size, (align, half) in product([(13, 20), (3, 2)], [(0, 0), (1, 0), (0, 1)]):
        table = options("ResizeBilinear", alignCorners=align, halfPixelCenters=half)
        yield m.result("RESIZE_BILINEAR", [m.feed(2, 5, 7, 9, grid=grid), i32(*size)], table, grid)


def recurrent(m):
    def weights(*shape, dtype="i1", scale=0.003):
        most = np.iinfo(dtype).max
        return m.constant(
            m.rng.integers(-most, most, shape, dtype), (np.float32(scale * 127 / most), 0)
        )

    def bias(size):
        return m.constant(m.rng.integers(-3000, 3000, size, "i4"), (1e-4, 0))

    # With a projection, LiteRT would apply the peepholes to only some of the cells.
    for coupled in (False, True):
        grid, outputs = (2**-7, 3), 5 if coupled else 20

        def gates(count, make, coupled=coupled):
            return [-1 if coupled and i == 0 else make() for i in range(count)]

        operands = [m.feed(3, 9, 12), *gates(4, lambda: weights(20, 12))]
        operands += gates(4, lambda n=outputs: weights(20, n))
        operands += [-1] * 3 if coupled else gates(3, lambda: weights(20, dtype="i2"))
        operands += gates(4, lambda: bias(20))
        operands += [weights(5, 20), bias(5)] if coupled else [-1, -1]
        operands += [m.variable("i1", (3, outputs), grid), m.variable("i2", (3, 20), (2**-12, 0))]
        table = options("UnidirectionalSequenceLSTM", fusedActivationFunction=TANH, cellClip=1.5)
        yield m.result("UNIDIRECTIONAL_SEQUENCE_LSTM", operands + [-1] * 4, table, grid)
        m.graph.operators[-1].intermediates = [
            m.tensor(f"inner{len(m.graph.tensors)}", "i1", [0], grid) for _ in range(5)
        ]
    operands = [m.feed(9, 12), weights(40, 12), weights(40, 4, dtype="i2", scale=0.0001), bias(20)]
    state = m.variable("i2", (9, 160), (0.002, 0))
    yield m.result(
        "SVDF",
        [*operands, state],
        options("SVDF", rank=2, fusedActivationFunction=RELU),
        m.grid(0.2),
    )


def movement(m):
    grid = m.grid()
    x, other = m.feed(2, 4, 6, 8, grid=grid), m.feed(2, 4, 6, 8, grid=grid)
    margins, blocks = i32([0, 0], [1, 1], [2, 0], [0, 1]), i32(2, 2)
    cases = [
        ("RESHAPE", [x, i32(8, -1)], None),
        ("TRANSPOSE", [x, i32(3, 1, 0, 2)], None),
        ("EXPAND_DIMS", [x, i32(1)], None),
        ("CONCATENATION", [x, other], options("Concatenation", axis=2)),
        ("PACK", [x, other], options("Pack", valuesCount=2, axis=1)),
        ("PAD", [x, margins], None),
        ("MIRROR_PAD", [x, margins], options("MirrorPad")),
        ("SLICE", [x, i32(0, 1, 2, 3), i32(2, 2, 3, -1)], None),
        (
            "STRIDED_SLICE",
            [x, i32(0, 3, 0, 1), i32(2, 0, 6, 8), i32(1, -1, 2, 3)],
            options("StridedSlice"),
        ),
        ("GATHER", [x, m.input(i32(5, 0, 5))], options("Gather", axis=2)),
        ("GATHER_ND", [x, m.input(i32([1, 3], [0, 2]))], None),
        ("SELECT_V2", [m.input(np.arange(8) % 3 == 0), x, other], None),
        ("REVERSE_V2", [x, i32(2)], None),
        ("BROADCAST_TO", [x, i32(3, 2, 4, 6, 8)], None),
        ("RESIZE_NEAREST_NEIGHBOR", [x, i32(7, 9)], options("ResizeNearestNeighbor")),
        ("SPACE_TO_BATCH_ND", [x, blocks, i32([1, 1], [0, 2])], None),
    ]
    if m.limits.bits == 8:
        cases += [
            ("TILE", [x, i32(1, 2, 1, 3)], None),
            ("SPACE_TO_DEPTH", [x], options("SpaceToDepth", blockSize=2)),
            ("DEPTH_TO_SPACE", [x], options("DepthToSpace", blockSize=2)),
        ]
    for code, operands, table in cases:
        yield m.result(code, operands, table, grid)
    table = options("Split", numSplits=2)
    yield from m.op("SPLIT", [i32(3), x], table, dtype=m.dtype, count=2, quantization=grid)


def through_floats(m):
    yield m.result("LOG_SOFTMAX", [m.feed(50, 9)], grid=(1 / 16, m.limits.max))
    yield m.result("DIV", [m.feed(999), m.feed(999, least=m.limits.max - 90)], options("Div"))


def rescaled_concatenation(m):
    yield m.result("CONCATENATION", [m.feed(999) for _ in range(8)], options("Concatenation"))


# Each builder, a type for it, and how many steps -O0 may be from the reference.
QUANTIZED_GRID = [
    *product((convolutions, dense, pools, arithmetic, softmax, functions), TYPES, [0]),
    *product((pairs, reductions, resizes, squashes, movement), TYPES, [0]),
    *product([products], ("i1", "i2"), [0]),
    (recurrent, "i1", 0),
    (rescaled_concatenation, "u1", 0),
    (through_floats, "u1", 1),
]


def list_for_default_path(scale_in_floats):
    """Returns the grid for a path that is not bit-exact. It takes these builders of bytes, and
    those that every such path rounds once, to within a step."""
    near = (*scale_in_floats, functions, reductions)
    return [
        (build, dtype, 1 if dtype != "i2" and build in near else steps)
        for build, dtype, steps in QUANTIZED_GRID
        # The reference drifts, so these are held to their real values instead.
        if build is not resizes or dtype == "u1"
    ]
