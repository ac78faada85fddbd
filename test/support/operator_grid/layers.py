"""Layers, reductions and spectra."""

from functools import partial
from itertools import product

import numpy as np

from support.operator_grid.cases import Fed, case, i32, integers, reals, register, rng
from support.tflite import RELU, RELU6, SAME, VALID, options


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
        table = window("DepthwiseConv2D", depthMultiplier=1, **settings)
        case("DEPTHWISE_CONV_2D", operands, table)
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


def residual_block(m, x, weights, other, keep_inner):
    """Layers whose neighbors fuse into them, unless the inner value is an output too."""
    x = m.input(x)
    inner = m.op("CONV_2D", [x, weights[0], weights[0][:, 0, 0, 0]], window("Conv2D"))
    y = m.op("HARD_SWISH", [inner])
    table = window("DepthwiseConv2D", depthMultiplier=1)
    y = m.op("DEPTHWISE_CONV_2D", [y, weights[1], weights[1][0, 0, 0]], table)
    y = m.op("MUL", [y, m.op("LOGISTIC", [y])])
    y = m.op("SUB", [m.input(other), m.op("ADD", [x, y])])
    m.graph.outputs = [y, inner, x] if keep_inner else [y]


def add_fused_blocks():
    for other_shape, keep in [((1, 9, 11, 20), False), ((9, 1, 1), True), ((2, 1, 1, 20), False)]:
        block = partial(
            residual_block, x=reals(1, 9, 11, 20), other=reals(*other_shape), keep_inner=keep
        )
        register("fused", partial(block, weights=(reals(20, 1, 1, 20), reals(1, 3, 3, 20))))


def spectrum(m, x, lengths, code):
    bins = m.op("RFFT2D", [m.input(x), i32(*lengths)], dtype="c8")
    m.op(code, [m.op("RESHAPE", [bins, i32(2, -1)], dtype="c8")])


def add_rare_layers():
    for shape in ((3, 37), (2, 3, 4, 5)):
        case("L2_NORMALIZATION", [Fed(reals(*shape))], options("L2Norm"))
    for padding, radius in ((SAME, 2), (VALID, 9)):
        table = window("Pool2D", padding, (2, 1), filterHeight=3, filterWidth=2)
        case("L2_POOL_2D", [Fed(reals(2, 7, 6, 5))], table)
        table = options("LocalResponseNormalization", radius=radius, bias=2, alpha=0.3, beta=0.75)
        # The reference kernel leaves out the window's last channel; TensorFlow does not.
        case("LOCAL_RESPONSE_NORMALIZATION", [Fed(reals(2, 3, 4, 7))], table, "AUTO")
        table = window("Conv3D", padding, (2, 1), activation=RELU, strideD=1 + padding)
        case("CONV_3D", [Fed(reals(2, 5, 6, 4, 3)), reals(3, 2, 3, 3, 4), reals(4)], table)
    for code, shape, lengths in [
        ("COMPLEX_ABS", (2, 1, 50), (1, 64)),
        ("REAL", (2, 3, 20), (4, 16)),
        ("IMAG", (2, 5, 8), (4, 8)),
    ]:
        register(code, partial(spectrum, x=reals(*shape), lengths=lengths, code=code))


def quantized_weights(m, values, axis=None):
    """Returns `values` as bytes, with a scale for each slice along `axis`, or with one."""
    others = tuple(dim for dim in range(values.ndim) if dim != axis)
    scales = np.abs(values).max(others, keepdims=True) / 127
    index = m.constant(np.round(values / scales).astype("i1"), (scales.ravel(), [0] * scales.size))
    m.graph.tensors[index].quantization.quantizedDimension = axis or 0
    return index


def add_dynamic_range():
    def add(code, x, weights, axis, table, bias=True, shape=()):
        def build(m):
            fed, stored = m.input(x), quantized_weights(m, weights, axis)
            operands = {
                "TRANSPOSE_CONV": [i32(2, 10, 6, 7), stored, fed],
                "EMBEDDING_LOOKUP": [fed, stored],
            }.get(code, [fed, stored])
            m.op(code, operands + [np.linspace(-1, 1, 7, dtype="f4")] * bias, table, shape=shape)
            # XNNPACK gives the input a zero point, if the file has the result's shape.
            m.default_kernels = "AUTO" if shape else None

        register(code, build)

    image = reals(2, 5, 6, 7, low=-1)
    for axis, flag in product((None, 0), (False, True)):
        table = options("FullyConnected", asymmetricQuantizeInputs=flag)
        add("FULLY_CONNECTED", reals(5, 40, low=-1), reals(7, 40), axis, table, shape=(5, 7))
    add("CONV_2D", image, reals(7, 3, 3, 7), None, window("Conv2D"), shape=image.shape)
    for settings in [{"strides": (2, 2)}, {"padding": VALID}]:
        add("CONV_2D", image, reals(7, 3, 3, 7), 0, window("Conv2D", **settings))
    table = window("DepthwiseConv2D", dilations=(2, 1), depthMultiplier=1)
    add("DEPTHWISE_CONV_2D", image, reals(1, 3, 3, 7), 3, table)
    add("TRANSPOSE_CONV", image, reals(7, 3, 3, 7), 0, window("TransposeConv", strides=(2, 1)))
    table = options("BatchMatMul", asymmetricQuantizeInputs=True)
    add("BATCH_MATMUL", reals(2, 5, 9), reals(9, 7), None, table, bias=False)
    for axis in (None, 0):
        add("EMBEDDING_LOOKUP", integers(6, low=0), reals(10, 7), axis, None, bias=False)
