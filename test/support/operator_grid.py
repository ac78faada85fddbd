"""Small .tflite models that cover each operator, with inputs that folding can't see."""

from functools import partial
from itertools import product

import numpy as np

from support.tflite import RELU, RELU6, RELU_N1_TO_1, SAME, VALID, Model, options

# Each value adds its operators to a Model.
GRID = {}
rng = np.random.default_rng(0)


def reals(*shape, low=-3, high=3):
    return np.asarray(rng.uniform(low, high, shape), np.float32)


def integers(*shape, low=-9, high=9, dtype="i4"):
    return np.asarray(rng.integers(low, high, shape, endpoint=True), dtype)


def bools(*shape):
    return np.asarray(rng.random(shape) < 0.5)


def i32(*values):
    return np.array(values, np.int32)


class Fed:
    """An operand that is an input of the model, not a constant."""

    def __init__(self, array, quantization=None):
        self.array, self.quantization = array, quantization


def register(name, build):
    GRID[f"{name}-{sum(key.startswith(name + '-') for key in GRID)}"] = build


def case(code, operands, table=None, **settings):
    first = next(x for x in operands if isinstance(x, Fed))
    settings.setdefault("dtype", first.array.dtype)

    def build(m):
        tensors = [
            m.input(x.array, None, x.quantization) if isinstance(x, Fed) else x for x in operands
        ]
        m.op(code, tensors, table, **settings)

    register(code, build)


def build_model(name):
    model = Model()
    GRID[name](model)
    return model


def add_elementwise():
    for code in (
        "ABS CEIL COS ELU EXP FLOOR HARD_SWISH LOGISTIC NEG RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 "
        "SIGN SIN SQUARE TANH ZEROS_LIKE"
    ).split():
        case(code, [Fed(reals(3, 37, low=-8, high=8))])
    for code in ("LOG", "RSQRT", "SQRT"):
        case(code, [Fed(reals(3, 37, low=0.01))])
    for code in ("LOGISTIC", "TANH", "RELU"):
        case(code, [Fed(np.tile(np.float32([-np.inf, -200, -0.0, 200, np.inf]), 9))])
    for code in ("ABS", "NEG", "SIGN"):
        case(code, [Fed(integers(41))])
    case("ROUND", [Fed(np.arange(-20, 20, dtype="f4") / 4)])
    case("LOGICAL_NOT", [Fed(bools(77))])
    case("LEAKY_RELU", [Fed(reals(45))], options("LeakyRelu", alpha=0.3))
    for approximate in (False, True):
        case("GELU", [Fed(reals(45))], options("Gelu", approximate=approximate))
    for source, target in product(("f4", "i4", "u1", "?"), ("f4", "i8", "i2", "?")):
        case("CAST", [Fed(reals(35, low=0, high=2.9).astype(source))], dtype=target)
    case("DEQUANTIZE", [Fed(reals(35).astype("f2"))], dtype="f4")
    for dtype, zero in (("i1", -3), ("u1", 100)):
        case(
            "DEQUANTIZE", [Fed(integers(35, low=0, high=127, dtype=dtype), (0.1, zero))], dtype="f4"
        )
        case("QUANTIZE", [Fed(reals(99, low=-20, high=20))], dtype=dtype, quantization=(0.1, zero))

    shapes = [((), (5,)), ((2, 3, 19), (19,)), ((4, 1, 9), (3, 1)), ((1, 160, 1), (38,))]
    for code, (a, b) in product(("ADD", "SUB"), shapes):
        case(code, [Fed(reals(*a)), Fed(reals(*b))])
        case(code, [Fed(reals(*b)), reals(*a)])
    for code, activation in zip(
        ("Add", "Sub", "Mul", "Div"), (RELU, RELU6, RELU_N1_TO_1, RELU), strict=True
    ):
        table = options(code, fusedActivationFunction=activation)
        case(code.upper(), [Fed(reals(3, 21)), Fed(reals(3, 21, low=0.5))], table)
        case(code.upper(), [Fed(integers(3, 21)), Fed(integers(21, low=1))], table)
    for code in ("MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE", "FLOOR_DIV", "FLOOR_MOD"):
        divisors = integers(21, low=1) * (integers(21, low=0, high=1) * 2 - 1)
        case(code, [Fed(reals(3, 21)), Fed(divisors.astype("f4") / 4)])
        case(code, [Fed(integers(3, 21)), Fed(divisors)])
    case("POW", [Fed(reals(21, low=0.1)), Fed(reals(21))])
    case("POW", [Fed(integers(21)), Fed(integers(21, low=1, high=5))])
    case("ATAN2", [Fed(reals(21)), Fed(reals(21))])
    case("PRELU", [Fed(reals(1, 4, 5, 11)), reals(1, 1, 11)])
    case("ADD_N", [Fed(reals(21)) for _ in range(3)])
    case("BITWISE_XOR", [Fed(integers(21)), Fed(integers(21))])
    for code in ("LOGICAL_AND", "LOGICAL_OR"):
        case(code, [Fed(bools(3, 41)), Fed(bools(41))])
    for code in ("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"):
        for dtype in ("f4", "i8"):
            pair = [Fed(integers(3, 21, low=-1, high=1, dtype=dtype)) for _ in range(2)]
            case(code, pair, dtype="?")
    case("SELECT", [Fed(bools(5)), Fed(reals(5, 5)), Fed(reals(5, 5))], dtype="f4")
    case("SELECT_V2", [Fed(bools(5)), Fed(reals(5, 5)), Fed(reals())], dtype="f4")


def window(kind, padding=SAME, strides=(1, 1), dilations=None, activation=0, **fields):
    if dilations:
        fields |= {"dilationHFactor": dilations[0], "dilationWFactor": dilations[1]}
    fields |= {"strideH": strides[0], "strideW": strides[1], "fusedActivationFunction": activation}
    return options(kind, padding=padding, **fields)


# The image, the window's size, and its options. The sizes leave remainders after every tile.
WINDOWS = [
    ((1, 7, 7), (1, 1), {}),
    ((1, 1, 1), (3, 3), {}),
    ((2, 9, 31), (3, 3), {"activation": RELU6}),
    ((1, 10, 34), (3, 3), {"strides": (2, 2)}),
    ((1, 11, 13), (3, 3), {"strides": (2, 2), "padding": VALID, "activation": RELU}),
    ((1, 6, 27), (5, 5), {}),
    ((1, 12, 20), (2, 4), {"strides": (3, 1)}),
    ((1, 8, 9), (1, 1), {"strides": (2, 2)}),
    ((1, 9, 40), (3, 3), {"dilations": (2, 12)}),
]


def add_layers():
    channels = [(16, 24), (3, 5), (8, 33), (3, 32), (1, 1), (5, 17), (19, 40), (7, 100), (4, 9)]
    for (image, size, settings), (inputs, outputs) in zip(WINDOWS, channels, strict=True):
        operands = [Fed(reals(*image, inputs)), reals(outputs, *size, inputs), reals(outputs)]
        case("CONV_2D", operands, window("Conv2D", **settings))
        operands = [Fed(reals(*image, outputs)), reals(1, *size, outputs), reals(outputs)]
        case("DEPTHWISE_CONV_2D", operands, window("DepthwiseConv2D", **settings))
        if "dilations" not in settings:
            table = window("Pool2D", filterHeight=size[0], filterWidth=size[1], **settings)
            for code in ("AVERAGE_POOL_2D", "MAX_POOL_2D"):
                case(code, [Fed(reals(*image, outputs))], table)
    image = Fed(reals(1, 6, 7, 6))
    case("CONV_2D", [image, reals(9, 3, 3, 2), reals(9)], window("Conv2D"))
    case("CONV_2D", [image, Fed(reals(9, 3, 3, 6)), reals(9)], window("Conv2D"))
    case("CONV_2D", [image, reals(9, 3, 3, 6), Fed(reals(9))], window("Conv2D"))
    # Weights beyond any L2 cache, so that they go in groups.
    case("CONV_2D", [Fed(reals(1, 4, 5, 300)), reals(250, 3, 3, 300), reals(250)], window("Conv2D"))
    table = window("DepthwiseConv2D", depthMultiplier=3)
    case("DEPTHWISE_CONV_2D", [image, reals(1, 3, 3, 18), reals(18)], table)
    for padding, size, stride, result in [
        (SAME, 3, 2, (12, 13)),
        (VALID, 3, 2, (13, 15)),
        (SAME, 1, 2, (12, 14)),
        (SAME, 4, 1, (6, 7)),
    ]:
        operands = [i32(1, *result, 5), reals(5, size, size, 6), image, reals(5)]
        case("TRANSPOSE_CONV", operands, window("TransposeConv", padding, (stride, stride)))

    for rows, depth, columns in [(1, 64, 1001), (13, 7, 10), (50, 1, 16), (3, 9, 1)]:
        operands = [Fed(reals(rows, depth)), reals(columns, depth), reals(columns)]
        case("FULLY_CONNECTED", operands, options("FullyConnected", fusedActivationFunction=RELU))
    for keep in (False, True):
        table = options("FullyConnected", keepNumDims=keep)
        case("FULLY_CONNECTED", [Fed(reals(2, 5, 12)), reals(20, 12), -1], table)
    for x, y in product((False, True), repeat=2):
        lhs, rhs = (9, 5) if x else (5, 9), (35, 9) if y else (9, 35)
        table = options("BatchMatMul", adjX=x, adjY=y)
        case("BATCH_MATMUL", [Fed(reals(2, 1, *lhs)), Fed(reals(3, *rhs))], table)
        case("BATCH_MATMUL", [Fed(reals(2, *lhs)), reals(*rhs)], table)

    for shape in ((1, 1001), (3, 4, 3), (40, 37)):
        case("SOFTMAX", [Fed(reals(*shape, high=90))], options("Softmax", beta=0.7))
    case("LOG_SOFTMAX", [Fed(reals(5, 37))])
    for size, (align, half) in product([(13, 9), (3, 1)], [(0, 0), (1, 0), (0, 1)]):
        for code, kind in [("BILINEAR", "Bilinear"), ("NEAREST_NEIGHBOR", "NearestNeighbor")]:
            table = options(f"Resize{kind}", alignCorners=align, halfPixelCenters=half)
            case(f"RESIZE_{code}", [Fed(reals(2, 5, 6, 11)), i32(*size)], table)


def add_reductions():
    for code, axes in product(("SUM", "MEAN", "REDUCE_MAX"), [(1, 2), (-1,), (0, 1, 2, 3), (0, 3)]):
        case(
            code, [Fed(reals(2, 5, 7, 43)), i32(*axes)], options("Reducer", keepDims=len(axes) == 2)
        )
    for code in ("SUM", "MEAN", "REDUCE_MIN", "REDUCE_PROD"):
        case(code, [Fed(integers(9, 6)), i32(1)], options("Reducer"))
    for flag in (False, True):
        table = options("Cumsum", exclusive=flag, reverse=flag)
        case("CUMSUM", [Fed(reals(3, 13, 2)), np.array(-2, "i4")], table)
    case("TOPK_V2", [Fed(integers(3, 13)), np.array(5, "i4")], count=2)
    case("REDUCE_PROD", [Fed(reals(3, 13)), i32(1)], options("Reducer"))
    for code, share in (("REDUCE_ALL", 0.95), ("REDUCE_ANY", 0.05)):
        case(code, [Fed(rng.random((20, 13)) < share), i32(1)], options("Reducer"))
    for (code, kind), axis in product([("ARG_MAX", "ArgMax"), ("ARG_MIN", "ArgMin")], (0, -1)):
        operands = [Fed(integers(11, 21, low=-3, high=3, dtype="f4")), i32(axis)]
        case(code, operands, options(kind, outputType=4), dtype="i8")


def add_data_movement():
    x = Fed(reals(2, 6, 4, 12))
    case("SHAPE", [x], options("Shape", outType=2), dtype="i4")
    case("RANK", [x], dtype="i4")
    case("RESHAPE", [x, i32(3, -1)])
    case("RESHAPE", [x, Fed(i32(3, -1))])
    case("RESHAPE", [x], options("Reshape", newShape=[-1, 8]))
    case("EXPAND_DIMS", [x, i32(-1)])
    for axes in ([], [-1]):
        case("SQUEEZE", [Fed(reals(1, 5, 1))], options("Squeeze", squeezeDims=axes))
    for permutation in [(0, 3, 1, 2), (2, 1, 0, 3)]:
        case("TRANSPOSE", [x, i32(*permutation)])
    for axis in (1, 3):
        case("REVERSE_V2", [x, i32(axis)])
        case("CONCATENATION", [x, x, reals(2, 6, 4, 12)], options("Concatenation", axis=axis))
        case("PACK", [x, x], options("Pack", valuesCount=2, axis=axis))
        case("SPLIT", [np.array(axis, "i4"), x], options("Split", numSplits=3), count=3)
        case(
            "SPLIT_V",
            [x, i32(1, -1), np.array(axis, "i4")],
            options("SplitV", numSplits=2),
            count=2,
        )
        case("GATHER", [x, Fed(integers(3, 5, low=0, high=5))], options("Gather", axis=axis))
    case(
        "GATHER",
        [x, Fed(integers(2, 3, low=0, high=3, dtype="i8"))],
        options("Gather", axis=2, batchDims=1),
    )
    points = Fed(integers(5, 2, low=0, high=1))
    case("GATHER_ND", [x, points])
    case("SCATTER_ND", [points, Fed(reals(5, 3)), i32(2, 4, 3)], dtype="f4")
    case("WHERE", [Fed(bools(4, 9))], dtype="i8")
    for bounds in (np.int32([3, 20, 4]), np.float32([2, -1, -0.25])):
        case("RANGE", [Fed(np.array(bound)) for bound in bounds])
    case("SPACE_TO_BATCH_ND", [x, i32(2, 3), i32(1, 1, 0, 2).reshape(2, 2)])
    case("BATCH_TO_SPACE_ND", [x, i32(1, 2), i32(1, 0, 0, 3).reshape(2, 2)])
    case("UNPACK", [x], options("Unpack", num=4, axis=-2), count=4)
    case("SPACE_TO_DEPTH", [x], options("SpaceToDepth", blockSize=2))
    case("DEPTH_TO_SPACE", [x], options("DepthToSpace", blockSize=2))
    paddings = i32(0, 1, 2, 0, 1, 3, 0, 5).reshape(4, 2)
    case("PAD", [x, paddings])
    case("PAD", [x, Fed(paddings)])
    case("PAD", [Fed(integers(2, 3, 4, 5, dtype="i1"), (0.5, 7)), paddings], quantization=(0.5, 7))
    case("PADV2", [x, paddings, Fed(reals())])
    for mode in (0, 1):
        case("MIRROR_PAD", [x, paddings], options("MirrorPad", mode=mode))
    case("TILE", [x, i32(1, 2, 1, 3)])
    case("TILE", [x, Fed(i32(2, 1, 1, 3))])
    case("BROADCAST_TO", [Fed(reals(3, 1)), i32(2, 3, 9)])
    case("FILL", [Fed(i32(3, 9)), Fed(reals())], dtype="f4")
    case("SLICE", [x, i32(1, 2, 0, 3), i32(1, -1, 2, 8)])
    case("SLICE", [x, Fed(i32(1, 2, 0, 3)), Fed(i32(1, -1, 2, 8))])
    for bounds, masks in [
        (((0, 1, -3, 1), (2, 99, -1, 11), (1, 2, 1, 3)), {}),
        (((1, 5, 0, -1), (0, 0, 0, -99), (1, -2, 1, -1)), {"beginMask": 1, "endMask": 5}),
        (((1, -1, 0, 0), (2, 0, 4, 9), (1, 1, 1, 1)), {"shrinkAxisMask": 3}),
        (((0, 0, 2), (0, 0, 7), (1, 1, 1)), {"ellipsisMask": 2, "newAxisMask": 1}),
    ]:
        begin, end, strides = (i32(*part) for part in bounds)
        case("STRIDED_SLICE", [x, begin, end, strides], options("StridedSlice", **masks))
        case("STRIDED_SLICE", [x, Fed(begin), Fed(end), strides], options("StridedSlice", **masks))


def residual_block(m, x, weights, other, keep_inner):
    """Layers whose neighbors fuse into them, unless the inner value is an output too."""
    x = m.input(x)
    inner = m.op("CONV_2D", [x, weights[0], weights[0][:, 0, 0, 0]], window("Conv2D"))
    y = m.op("HARD_SWISH", [inner])
    y = m.op("DEPTHWISE_CONV_2D", [y, weights[1], weights[1][0, 0, 0]], window("DepthwiseConv2D"))
    y = m.op("MUL", [y, m.op("LOGISTIC", [y])])
    y = m.op("SUB", [m.input(other), m.op("ADD", [x, y])])
    m.graph.outputs = [y, inner, x] if keep_inner else [y]


add_elementwise()
add_layers()
add_reductions()
add_data_movement()
for other_shape, keep in [((1, 9, 11, 20), False), ((9, 1, 1), True), ((2, 1, 1, 20), False)]:
    block = partial(
        residual_block, x=reals(1, 9, 11, 20), other=reals(*other_shape), keep_inner=keep
    )
    register("fused", partial(block, weights=(reals(20, 1, 1, 20), reals(1, 3, 3, 20))))
