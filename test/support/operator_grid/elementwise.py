"""Arithmetic, activations and conversions."""

from itertools import product

import numpy as np

from support.operator_grid.cases import Fed, bools, case, integers, reals
from support.tflite import RELU, RELU6, RELU_N1_TO_1, options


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


def add_conversions():
    for dtype in ("i1", "u2", "i4"):
        operands = [
            Fed(integers(3, 21, low=0, high=127, dtype=dtype)),
            Fed(integers(21, low=0, high=40, dtype=dtype)),
        ]
        case("RIGHT_SHIFT", operands)
    case("RIGHT_SHIFT", [Fed(integers(21, low=-999)), Fed(integers(21, low=-1))])
    for source, target in [("f4", "i4"), ("i4", "u1"), ("u1", "i4"), ("i2", "u2")]:
        case("BITCAST", [Fed(integers(5, 4, low=0, high=255, dtype=source) * 99)], dtype=target)
    for bits in (3, 8):
        case("FAKE_QUANT", [Fed(reals(99))], options("FakeQuant", min=-1.3, max=2.5, numBits=bits))
    for dtype in ("f4", "i4"):
        table = options("Bucketize", boundaries=[-2.5, 0, 3])
        case("BUCKETIZE", [Fed(integers(3, 21, dtype=dtype))], table, dtype="i4")
