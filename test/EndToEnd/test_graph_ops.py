"""The graph ops and element types that the grid of TFLite operators can't reach."""

import math

import numpy as np
import pytest
from support.mlir import constant, type_of
from support.tools import assert_matches

rng = np.random.default_rng(0)


def evaluate(build, op, operands, expected, signature=None):
    """Returns `op` of %0, %1, ...: computed at run time, and from constants."""
    types, result = [type_of(x) for x in operands], type_of(expected)
    arguments = ", ".join(f"%{i}: {kind}" for i, kind in enumerate(types))
    constants = "\n".join(f"%c{i} = {signless_constant(x)}" for i, x in enumerate(operands))
    return build(f"""
    func.func @main({arguments}) -> ({result}, {result}) {{
      {constants}
      %run = graph.{op} : {signature or result}
      %folded = graph.{op.replace("%", "%c")} : {signature or result}
      return %run, %folded : {result}, {result}
    }}""")(*operands)


def signless_constant(array):
    if array.dtype.kind == "u":
        return f"{constant(array.view(f'i{array.itemsize}'))} as {type_of(array)}"
    return constant(array)


REAL_FUNCTIONS = {
    "expm1": (np.expm1, -20, 20),
    "log1p": (np.log1p, -0.99, 50),
    "tan": (np.tan, -1.5, 1.5),
    "asin": (np.arcsin, -1, 1),
    "acos": (np.arccos, -1, 1),
    "atan": (np.arctan, -50, 50),
    "sinh": (np.sinh, -20, 20),
    "cosh": (np.cosh, -20, 20),
    "tanh": (np.tanh, -10, 10),
    "asinh": (np.arcsinh, -50, 50),
    "acosh": (np.arccosh, 1, 50),
    "atanh": (np.arctanh, -0.99, 0.99),
    "erf": (np.vectorize(math.erf), -4, 4),
}


@pytest.mark.parametrize(("dtype", "tolerance"), [("f2", 1e-3), ("f4", 1e-6), ("f8", 1e-14)])
def test_real_functions(build, dtype, tolerance):
    """Each value is held to its own size, so the ones near 0 count too."""
    inputs = [
        np.append(np.linspace(low, high, 40), [max(low, 1e-3), np.nan]).astype(dtype)
        for _, low, high in REAL_FUNCTIONS.values()
    ]
    kind, count = type_of(inputs[0]), len(inputs)
    arguments = ", ".join(f"%x{i}: {kind}" for i in range(count))
    ops = "\n".join(f"%{i} = graph.{op} %x{i} : {kind}" for i, op in enumerate(REAL_FUNCTIONS))
    program = build(f"""
    func.func @main({arguments}) -> ({", ".join([kind] * count)}) {{
      {ops}
      return {", ".join(f"%{i}" for i in range(count))} : {", ".join([kind] * count)}
    }}""")
    for op, x, actual in zip(REAL_FUNCTIONS, inputs, program(*inputs), strict=True):
        expected = REAL_FUNCTIONS[op][0](x.astype("f8"))
        expected[abs(expected) > np.finfo(dtype).max] *= np.inf
        np.testing.assert_allclose(actual, expected, rtol=tolerance, err_msg=op)


INTEGER_FUNCTIONS = {
    "rem": np.fmod,
    "floor_div": np.floor_divide,
    "floor_mod": np.mod,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "mul": np.multiply,
    "maximum": np.maximum,
}


@pytest.mark.parametrize("dtype", ["i1", "u1", "u4", "i8"])
@pytest.mark.parametrize("op", INTEGER_FUNCTIONS)
def test_integer_functions(build, op, dtype):
    limits = np.iinfo(dtype)
    a, b = rng.integers(limits.min, limits.max, (2, 41), dtype, endpoint=True)
    b[b == 0] = 1
    expected = INTEGER_FUNCTIONS[op](a, b)
    for actual in evaluate(build, f"{op} %0, %1", [a, b], expected):
        assert_matches(actual, expected)


def test_bitwise_not(build):
    x = np.arange(-20, 20, dtype="i2")
    for actual in evaluate(build, "not %0", [x], ~x):
        assert_matches(actual, ~x)


@pytest.mark.parametrize(("op", "compute"), [("rem", np.fmod), ("minimum", np.minimum)])
def test_real_pairs(build, op, compute):
    a, b = rng.uniform(-9, 9, (2, 41)).astype("f4")
    a[3], b[40] = np.nan, np.nan
    for actual in evaluate(build, f"{op} %0, %1", [a, b], a):
        assert_matches(actual, compute(a, b), 0)


def test_cast_saturates(build):
    x = np.tile(np.float32([np.nan, np.inf, -np.inf, 3e9, -3e9, -2.9, 2.9]), 3)
    high = 2**31 - 1
    expected = np.tile(np.int32([0, high, ~high, high, ~high, -2, 2]), 3)
    for actual in evaluate(build, "cast %0", [x], expected, "<21xf32> to <21xi32>"):
        assert_matches(actual, expected)


@pytest.mark.parametrize(("source", "target"), [("f8", "f2"), ("u8", "f4"), ("i8", "u1")])
def test_casts(build, source, target):
    x = (np.arange(21) * 1234.567).astype(source)
    expected = x.astype(target)
    signature = f"{type_of(x)} to {type_of(expected)}"
    for actual in evaluate(build, "cast %0", [x], expected, signature):
        assert_matches(actual, expected, 0)


def test_integer_matmul(build):
    a, b = rng.integers(-99, 99, (2, 9, 9), "i4")
    signature = "(<9x9xi32>, <9x9xi32>) -> <9x9xi32>"
    for actual in evaluate(build, "matmul %0 transposed, %1", [a, b], a, signature):
        assert_matches(actual, a.T @ b)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_bfloat16_rounds_to_even(build, dtype):
    x = np.tile([1 + 2**-8, 1 + 3 * 2**-8, -3.5, np.inf, np.nan], 5).astype(dtype)
    program = build(f"""
    func.func @main(%x: {type_of(x)}) -> {type_of(x)} {{
      %0 = graph.cast %x : {type_of(x)} to tensor<25xbf16>
      %1 = graph.reverse %0 axes [0] : (tensor<25xbf16>) -> tensor<25xbf16>
      %2 = graph.cast %1 : tensor<25xbf16> to {type_of(x)}
      return %2 : {type_of(x)}
    }}""")
    expected = np.tile([1, 1 + 2**-6, -3.5, np.inf, np.nan], 5).astype(dtype)
    assert_matches(program(x), expected[::-1], 0)
