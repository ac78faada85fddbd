"""What no .tflite has, and values at the edges, against the definition that -O0 runs."""

import re
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.typing import NDArray
from support.mlir import element_of, name, type_of
from support.tools import assert_matches, run
from support.tosa import convert, run_like

Array = NDArray[Any]
rng = np.random.default_rng(0)


class Function:
    """Each op that is added is one more result."""

    def __init__(self) -> None:
        self.inputs: list[Array] = []
        self.lines: list[str] = []
        self.results: list[tuple[str, str]] = []

    def add(self, syntax: str, result: Array, *operands: Array, types: str = "") -> None:
        """In `syntax`, each {} is an operand. `result` only gives a type."""
        names = [f"%x{len(self.inputs) + i}" for i in range(len(operands))]
        self.inputs += operands
        types = types or f"({', '.join(map(type_of, operands))}) -> {type_of(result)}"
        self.lines.append(f"%y{len(self.results)} = graph.{syntax.format(*names)} : {types}")
        self.results.append((f"%y{len(self.results)}", type_of(result)))

    def run_both(self, folder: Path) -> list[tuple[str, Array, Array]]:
        """Returns each op, with what TOSA gave and what is expected."""
        arguments = ", ".join(f"%x{i}: {type_of(x)}" for i, x in enumerate(self.inputs))
        values, types = (", ".join(part) for part in zip(*self.results, strict=True))
        body = "\n".join([*self.lines, f"return {values} : {types}"])
        source, feeds = folder / "model.mlir", name(self.inputs)
        source.write_text(f"func.func @main({arguments}) -> ({types}) {{\n{body}\n}}")
        expected = run(source, folder, feeds, "-O0")
        actual = run_like(convert(source, folder), feeds, expected)
        ops = [line for line in self.lines if line.startswith("%y")]
        return list(zip(ops, actual.values(), expected.values(), strict=True))

    def check(self, folder: Path) -> None:
        for op, actual, expected in self.run_both(folder):
            print(op)
            assert_matches(actual, expected)


def extremes(dtype: str) -> Array:
    limits = np.iinfo(dtype)
    values = [limits.min, limits.min + 1, limits.max // 2 + 1, limits.max, 0, 1, 2, 7]
    return np.array(values + [-1, -7] * (limits.min < 0), dtype)


def test_functions_are_accurate_everywhere(tmp_path: Path) -> None:
    f = Function()
    sizes = [0, 1e-20, 1e-4, 0.1, 0.13, 0.5, 0.9, 1, 1.5, 2.5, 9, 80, np.inf, np.nan]
    x = np.array(sizes + [-size for size in sizes], "f4")
    for op in (
        "expm1 log1p tan asin acos atan sinh cosh asinh acosh atanh erf sqrt round sign elu"
    ).split():
        f.add(op + " {}", x, x)
    pairs = np.zeros((len(x), len(x)), "f4")
    for op in ("atan2", "minimum", "maximum"):
        f.add(op + " {}, {}", pairs, x[:, None], x)
    small = np.array([-3, -2, -1, -0.5, 0, 0.5, 1, 2, 3], "f4")
    f.add("pow {}, {}", pairs[:9, :9], small[:, None], small)
    for op, actual, expected in f.run_both(tmp_path):
        np.testing.assert_allclose(actual, expected, rtol=1e-5, err_msg=op)


def test_whole_quotients_stay_whole(tmp_path: Path) -> None:
    f = Function()
    divisors = np.append(np.arange(1, 120), [0.1, 0.3, -0.7, -41, np.inf]).astype("f4")
    x = np.append(np.arange(-120, 121), [1e9, 0.3]).astype("f4")[:, None]
    for op in ("rem", "floor_mod", "floor_div"):
        f.add(op + " {}, {}", x * divisors[0] + divisors, x, divisors)
    for op, actual, expected in f.run_both(tmp_path):
        np.testing.assert_array_equal(actual, expected, err_msg=op)


def test_quotients_next_to_whole_numbers(tmp_path: Path) -> None:
    f, expected, count = Function(), [], 100_000
    for dtype, exponents, bits in [("f4", 90, 30), ("f2", 3, 12)]:
        y = (rng.choice([-1, 1], count) * 2 ** rng.uniform(-exponents, exponents, count)).astype(
            dtype
        )
        whole = np.round(rng.choice([-1, 1], count) * 2 ** rng.uniform(0, bits, count))
        x = (whole * y * (1 + rng.uniform(-2, 2, count) * np.finfo(dtype).eps)).astype(dtype)
        f.add("floor_div {}, {}", x, x, y)
        expected.append(np.floor(x / y))
    for (op, actual, _), quotients in zip(f.run_both(tmp_path), expected, strict=True):
        np.testing.assert_array_equal(actual, quotients, err_msg=op)


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "u4", "i8"])
def test_integers_of_each_width(dtype: str, tmp_path: Path) -> None:
    f, x = Function(), extremes(dtype)
    grid, positive = x[:, None] ^ x, x[x > 0]
    for op in "add mul minimum and xor shift_right".split():
        f.add(op + " {}, {}", grid, x[:, None], x)
    for op in "div rem floor_div floor_mod".split():
        f.add(op + " {}, {}", x[:, None] ^ positive, x[:, None], positive)
    f.add("compare lt {}, {}", grid > 0, x[:, None], x)
    for op in ("abs {}", "sign {}", "not {}", "clamp {} min 0.5 max 300.0"):
        f.add(op, x, x)
    for kind in ("sum", "prod", "max", "mean"):
        f.add(f"reduce {kind} {{}} axes [1]", x, grid // 16)
    for op in ("arg_max", "arg_min"):
        f.add(op + " {} axis 1", x.astype("i4"), grid)
    f.check(tmp_path)


def test_casts(tmp_path: Path) -> None:
    f, integers = Function(), ["i1", "u1", "u2", "i4", "u4", "i8"]
    reals = np.array([0, -0.9, 2.5, -3.5, 300.7, 3e9, -7e15, 1e19, -np.inf, np.nan], "f4")
    sources = [*map(extremes, integers), reals, reals[:5].astype("f2"), np.array([True, False])]
    for x, target in product(sources, [*integers, "f4", "?"]):
        result = np.zeros(x.shape, target)
        if element_of(x.dtype) != element_of(target):
            f.add("cast {}", result, x, types=f"{type_of(x)} to {type_of(result)}")
    f.check(tmp_path)


def test_indexing_at_run_time(tmp_path: Path) -> None:
    f = Function()
    x = rng.uniform(-3, 3, (4, 5, 3)).astype("f4")
    begin, points = np.array([1, 2, 0]), rng.integers(0, 3, (9, 2))
    f.lines.append("%size = graph.constant dense<[2, 3, 3]> : tensor<3xi64>")
    types = f"({type_of(x)}, {type_of(begin)}, {type_of(begin)}) -> "
    f.add("slice {}, {}, %size", x[:2, :3], x, begin, types=types + type_of(x[:2, :3]))
    syntax = "strided_slice {}, {}, %size strides [1, 1, 1] shrink_mask 7"
    f.add(syntax, x[0, 0, 0], x, -begin, types=types + type_of(x[0, 0, 0]))
    for kind in ("set", "sum", "prod", "min", "max"):
        f.add(f"scatter_nd {kind} {{}}, {{}}, {{}}", x, x, points, x.reshape(-1, 3)[:9])
    for data in (x > 0, x.astype("i8"), np.abs(x).astype("u1")):
        f.add("gather {}, {} axis 1", data[:, points], data, points)
        f.add("update_slice {}, {}, {}", data, data, data[2:, :2, 1:], begin)
    f.add("scan prod {} axis 1 exclusive reverse", x, x)
    f.add("matmul {}, {} transposed", np.zeros((4, 5, 5), "i4"), *[x.astype("i4")] * 2)
    f.add("add {}, {}", *[x.astype("f2")] * 3)
    f.check(tmp_path)


def test_dilated_transposed_convolution(tmp_path: Path) -> None:
    f = Function()
    x, w = (rng.uniform(-3, 3, shape).astype("f4") for shape in [(1, 4, 5, 3), (2, 3, 2, 3)])
    for padding, sizes in (("same", (1, 8, 5, 2)), ("valid", (1, 12, 8, 2))):
        result = np.zeros(sizes, "f4")
        f.lines.append(f"%{padding} = graph.constant dense<{list(sizes)}> : tensor<4xi32>")
        syntax = (
            f"transpose_conv2d {{}}, {{}}, %{padding} {padding} strides [2, 1] dilations [2, 3]"
        )
        types = f"({type_of(x)}, {type_of(w)}, tensor<4xi32>) -> {type_of(result)}"
        f.add(syntax, result, x, w, types=types)
    f.check(tmp_path)


def test_resizes_of_many_sizes(tmp_path: Path) -> None:
    f = Function()
    modes = product(("nearest", "bilinear"), ("", "align_corners", "half_pixel_centers"))
    shapes = [(1, 1, 4, 3), (2, 14, 82, 46), (70, 3, 4, 1), (6, 6, 6, 12)]
    for i, ((method, mode), (height, width, *size)) in enumerate(product(modes, shapes)):
        x = rng.uniform(-3, 3, (1, height, width, 2)).astype("f4")
        result = np.zeros((1, *size, 2), "f4")
        f.lines.append(f"%s{i} = graph.constant dense<{size}> : tensor<2xi32>")
        types = f"({type_of(x)}, tensor<2xi32>) -> {type_of(result)}"
        f.add(f"resize {method} {{}}, %s{i} {mode}", result, x, types=types)
    f.check(tmp_path)
    assert re.search(r"tosa\.resize.*NEAREST", (tmp_path / "tosa.mlir").read_text())
