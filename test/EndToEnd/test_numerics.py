"""Floats keep the bounds of docs/numerics.md, over their whole range."""

import platform
import re

import numpy as np
import pytest
from support import tosa, vulkan
from support.mlir import Program, constant, name
from support.sweep import OPS, UNARY, make_arguments, measure, write_model
from support.tflite import run_litert
from support.tools import PATHS, ROOT, call, export_model

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
COLUMNS = ["O0", "tuned", "vulkan", "export", "tosa"]
FLAGS = PATHS | {"vulkan": vulkan.TARGET}
rng = np.random.default_rng(0)


def read_bounds(path):
    """Returns the bound of each op that has one on `path`."""
    page = (ROOT / "docs/numerics.md").read_text()
    table = page[page.index("| Ops |") :].split("\n\n")[0].splitlines()[2:]
    cells = {
        op: row.split("|")[2 + COLUMNS.index(path)].strip()
        for row in table
        for op in re.findall("`(.*?)`", row)
    }
    assert cells.keys() == OPS.keys()
    return {op: float(cell) for op, cell in cells.items() if cell[0].isdigit()}


def check(bounds, arguments, outputs, flushes=False):
    failures = []
    for (op, bound), actual in zip(bounds.items(), outputs, strict=True):
        operands = arguments[:1] if op in UNARY else arguments[1:]
        errors = measure(op, operands, actual, flushes)
        if errors[worst := errors.argmax()] > bound:
            given = ", ".join(str(x[worst]) for x in operands)
            failures.append(f"{op}({given}) = {actual[worst]}: {errors[worst]:.3g} ulp")
        if op in ("sin", "cos", "tanh", "erf", "logistic") and (np.abs(actual) > 1).any():
            failures.append(f"{op} reaches {np.nanmax(np.abs(actual))}")
    assert not failures, "\n".join(failures)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize("path", PATHS)
def test_cpu(path, dtype, tmp_path):
    bounds = (
        dict.fromkeys(OPS, 1) if dtype == "f2" else read_bounds(path if dtype == "f4" else "O0")
    )
    arguments = make_arguments(dtype)
    program = Program(write_model(bounds, arguments), tmp_path, PATHS[path])
    check(bounds, arguments, program(*arguments))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it is x86-64 code")
def test_cpu_without_fused_products(tmp_path):
    bounds, arguments = read_bounds("tuned"), make_arguments("f4")
    program = Program(write_model(bounds, arguments), tmp_path, ["--cpu", "x86-64"])
    check(bounds, arguments, program(*arguments))


def test_folded_constants(tmp_path):
    bounds, arguments = read_bounds("tuned"), make_arguments("f4")
    program = Program(write_model(bounds, arguments, constant), tmp_path, [])
    assert "graph.sqrt" not in call("xla-opt", "--fold-constants", tmp_path / "model.mlir").stdout
    check(bounds, arguments, program())


def test_vulkan(tmp_path):
    bounds, arguments = read_bounds("vulkan"), make_arguments("f4")
    program = Program(write_model(bounds, arguments), tmp_path, vulkan.TARGET)
    assert vulkan.validate(program.compiled).placement.endswith("; 0 on the host\n")
    check(bounds, arguments, program(*arguments), flushes=True)


@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_export(dtype, tmp_path):
    bounds, arguments = read_bounds("export"), make_arguments(dtype)
    if dtype == "f2":
        bounds = dict.fromkeys(bounds, 1)
    (tmp_path / "model.mlir").write_text(write_model(bounds, arguments))
    outputs = run_litert(export_model(tmp_path / "model.mlir", tmp_path), name(arguments))
    check(bounds, arguments, outputs.values(), flushes=True)


def test_tosa(tmp_path):
    bounds, arguments = read_bounds("tosa"), make_arguments("f4")
    (tmp_path / "model.mlir").write_text(write_model(bounds, arguments))
    outputs = tosa.run_tosa(tosa.convert(tmp_path / "model.mlir", tmp_path), list(arguments), 1)
    check(bounds, arguments, outputs, flushes=True)


def test_exported_remainder_of_the_lowest_integer(tmp_path):
    x = np.int32([-(2**31), -(2**31), 7, -7, 7, 5, 0])
    y = np.int32([3, -7, -3, 3, 3, -(2**31), -4])
    (tmp_path / "model.mlir").write_text("""
    func.func @main(%x: tensor<7xi32>, %y: tensor<7xi32>) -> tensor<7xi32> {
      %0 = graph.rem %x, %y : tensor<7xi32>
      return %0 : tensor<7xi32>
    }""")
    [actual] = run_litert(export_model(tmp_path / "model.mlir", tmp_path), name([x, y])).values()
    np.testing.assert_array_equal(actual, np.fmod(x, y))


@pytest.mark.parametrize("path", FLAGS)
def test_rows_of_extreme_values(path, tmp_path):
    x = np.float32(
        [[1, -np.inf, 3, 2], [3e38, 2e38, 3e38, -3e38], [1e20, 2e20, -2e20, 0], [1e-9, 0, 0, 3e-9]]
    )
    text = """
    func.func @main(%x: <4x4xf32>) -> (<4x4xf32>, <4x4xf32>, <4x4xf32>, <4x4xf32>) {
      %0 = graph.softmax %x : <4x4xf32>
      %1 = graph.softmax %x beta 1.0e30 : <4x4xf32>
      %2 = graph.log_softmax %x : <4x4xf32>
      %3 = graph.l2_normalize %x : (<4x4xf32>) -> <4x4xf32>
      return %0, %1, %2, %3 : <4x4xf32>, <4x4xf32>, <4x4xf32>, <4x4xf32>
    }"""
    real = x.astype("f8")
    shifted = real - real.max(1, keepdims=True)
    logs, sharp = (z - np.log(np.exp(z).sum(1, keepdims=True)) for z in (shifted, shifted * 1e30))
    unit = real / np.linalg.norm(real, axis=1, keepdims=True).clip(1e-6)
    outputs = Program(text, tmp_path, FLAGS[path])(x)
    for actual, expected in zip(outputs, [np.exp(logs), np.exp(sharp), logs, unit], strict=True):
        np.testing.assert_allclose(actual, expected.astype("f4"), rtol=1e-6)


@pytest.mark.parametrize("path", FLAGS)
def test_long_sums_of_halves(path, tmp_path):
    """A float16 sum of these terms would stall at 2,048."""
    text = """
    func.func @main(%image: <1x80x80x1xf16>, %row: <1x6400xf16>)
        -> (<1x1x1x1xf16>, <1x1x1x1xf16>, <1x1x1x1xf16>, <1x1xf16>, <1x1xf16>,
            <1x6400xf16>, <1x6400xf16>, <1x6400xf16>) {
      %0 = graph.avg_pool %image [80, 80] valid : (<1x80x80x1xf16>) -> <1x1x1x1xf16>
      %1 = graph.conv2d %image, %image valid : (<1x80x80x1xf16>, <1x80x80x1xf16>) -> <1x1x1x1xf16>
      %2 = graph.depthwise_conv2d %image, %image valid
          : (<1x80x80x1xf16>, <1x80x80x1xf16>) -> <1x1x1x1xf16>
      %3 = graph.dense %row, %row : (<1x6400xf16>, <1x6400xf16>) -> <1x1xf16>
      %4 = graph.matmul %row, %row transposed : (<1x6400xf16>, <1x6400xf16>) -> <1x1xf16>
      %5 = graph.scan sum %row axis 1 : (<1x6400xf16>) -> <1x6400xf16>
      %6 = graph.softmax %row : <1x6400xf16>
      %7 = graph.l2_normalize %row : (<1x6400xf16>) -> <1x6400xf16>
      return %0, %1, %2, %3, %4, %5, %6, %7 : <1x1x1x1xf16>, <1x1x1x1xf16>, <1x1x1x1xf16>,
          <1x1xf16>, <1x1xf16>, <1x6400xf16>, <1x6400xf16>, <1x6400xf16>
    }"""
    x = rng.uniform(0.5, 1, (1, 6400)).astype("f2")
    real = x.astype("f8")[0]
    expected = [real.mean(), *[real @ real] * 4, real.cumsum()]
    expected += [np.exp(real) / np.exp(real).sum(), real / np.linalg.norm(real)]
    outputs = Program(text, tmp_path, FLAGS[path])(x.reshape(1, 80, 80, 1), x)
    for actual, value in zip(outputs, expected, strict=True):
        np.testing.assert_allclose(actual.ravel(), value, rtol=2**-10)


@pytest.mark.parametrize("path", FLAGS)
def test_windows_far_larger_than_the_image(path, tmp_path):
    text = """
    func.func @main(%x: <1x7x6x2xf32>) -> (<1x7x3x2xf32>, <1x2x6x2xf32>) {
      %0 = graph.max_pool %x [400000, 400001] same strides [1, 2] : (<1x7x6x2xf32>) -> <1x7x3x2xf32>
      %1 = graph.avg_pool %x [400001, 400000] same strides [6, 1] : (<1x7x6x2xf32>) -> <1x2x6x2xf32>
      return %0, %1 : <1x7x3x2xf32>, <1x2x6x2xf32>
    }"""
    x = np.arange(84, dtype="f4").reshape(1, 7, 6, 2) * np.float32([1, -1])
    outputs = Program(text, tmp_path, FLAGS[path])(x)
    for actual, expected in zip(outputs, [x.max((1, 2)), x.mean((1, 2))], strict=True):
        np.testing.assert_allclose(actual, np.broadcast_to(expected, actual.shape), rtol=1e-6)


def test_large_average_pools(build):
    program = build("""
    func.func @main(%x: <1x900x900x1xf32>, %y: <1x50x60x1xf32>) -> (<1x1x1x1xf32>, <1x3x2x1xf32>) {
      %0 = graph.avg_pool %x [900, 900] valid : (<1x900x900x1xf32>) -> <1x1x1x1xf32>
      %1 = graph.avg_pool %y [40, 36] same strides [20, 30] : (<1x50x60x1xf32>) -> <1x3x2x1xf32>
      return %0, %1 : <1x1x1x1xf32>, <1x3x2x1xf32>
    }""")
    y = rng.random((50, 60), "f4")
    whole, padded = program(np.full((1, 900, 900, 1), 0.1, "f4"), y[None, :, :, None])
    assert whole.item() == pytest.approx(0.1, rel=3e-5)
    rows, columns = [slice(0, 25), slice(5, 45), slice(25, 50)], [slice(0, 33), slice(27, 60)]
    expected = [y[row, column].mean(dtype="f8") for row in rows for column in columns]
    np.testing.assert_allclose(padded.ravel(), expected, rtol=1e-6)
