"""What a description unlocks gives the same numbers on and off, at any subgroup size."""

import subprocess

import numpy as np
import pytest
from support import vulkan
from support.mlir import type_of
from support.vulkan_kernels import compile_kernels, reduce

rng = np.random.default_rng(0)


def uses(program, instruction):
    texts = (subprocess.check_output(["spirv-dis", "-"], input=x) for x in program.shaders)
    return any(instruction.encode() in text for text in texts)


@pytest.mark.parametrize("groups", [1, 2])
@pytest.mark.parametrize("zero", [0, -128, 57])
def test_dot_products(build, groups, zero):
    """The second layer reads the first's bytes from shared memory."""
    x = rng.integers(-128, 128, (2, 5, 7, 8), "i1")
    taps = rng.integers(-127, 128, (12, 3, 2, 8 // groups), "i1")
    weights = rng.integers(-127, 128, (5, 12), "i1")
    text = f"""
    !in = !quant.uniform<i8:f32, 1.0:{zero}>
    !weight = !quant.uniform<i8:f32, 0.001953125>
    !out = !quant.uniform<i8:f32, 2.0:-9>
    func.func @main(%x: tensor<2x5x7x8x!in>) -> tensor<2x5x7x5x!out> {{
      %t = graph.constant dense<{taps.tolist()}> : {type_of(taps)}
          as tensor<12x3x2x{8 // groups}x!weight>
      %w = graph.constant dense<{weights.tolist()}> : {type_of(weights)} as tensor<5x12x!weight>
      %0 = graph.conv2d %x, %t same
          : (tensor<2x5x7x8x!in>, tensor<12x3x2x{8 // groups}x!weight>) -> tensor<2x5x7x12x!out>
      %1 = graph.dense %0, %w : (tensor<2x5x7x12x!out>, tensor<5x12x!weight>)
          -> tensor<2x5x7x5x!out>
      return %1 : tensor<2x5x7x5x!out>
    }}"""
    padded = np.pad(x.astype(int) - zero, [(0, 0), (1, 1), (0, 1), (0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 2), (1, 2))
    windows = windows.reshape(2, 5, 7, groups, -1, 3, 2)
    sums = np.einsum("nyxgcij,goijc->nyxgo", windows, taps.reshape(groups, -1, *taps.shape[1:]))
    first = np.clip(np.rint(sums.reshape(2, 5, 7, 12) / 1024), -119, 136)
    expected = np.clip(np.rint(first @ weights.T / 512) - 9, -128, 127)
    for description in ("", "integer-dot"):
        program = build(text, "--device-description", description)
        assert uses(program.gpu, "OpSDot") == bool(description)
        np.testing.assert_array_equal(program(x), expected)


@pytest.mark.parametrize("subgroup_size", [None, 4, 8, 16])
@pytest.mark.parametrize("description", ["", "subgroup-arithmetic,subgroup-size=64"])
def test_subgroup_sums(tmp_path, monkeypatch, description, subgroup_size):
    """The description is wrong about the size, and a workgroup may end within a subgroup."""
    if subgroup_size:
        vulkan.use_newer_driver(monkeypatch, subgroup_size)
    x, y = rng.integers(-99, 99, (3, 200), "i4"), rng.integers(-99, 99, (200, 4), "i4")
    result = "tensor<3x4xi32>"
    body = reduce("ik,kj->ij", "%x0, %x1", f"{type_of(x)}, {type_of(y)}", result)
    kernels = [
        (f"schedule = #vulkan.schedule<rows = 3, columns = 4, {schedule}>", body)
        for schedule in ("splits = 77", "splits = 64, width = 4, steps = 4", "splits = 128")
    ]
    program = compile_kernels(tmp_path, [x, y], result, kernels, description)
    assert uses(vulkan.GPUProgram(program.compiled), "OpGroupNonUniformIAdd") == bool(description)
    for actual in program(x, y):
        np.testing.assert_array_equal(actual, x @ y)


def test_a_stored_half_is_rounded_to_the_nearest(build):
    """Ties, the largest halves and what is no number pass between two kernels."""
    x = rng.uniform(-9, 9, (2048, 8)).astype("f4")
    x[0] = [1 + 2**-11, 1 + 3 * 2**-11, 65519.9, 65520, -1e9, np.inf, np.nan, 2**-14]
    text = """
    func.func @main(%x: <2048x8xf32>) -> (<2048x8xf32>, <2048x8xf32>) {
      %0 = graph.neg %x : <2048x8xf32>
      %1 = graph.reverse %0 axes [0] : (<2048x8xf32>) -> <2048x8xf32>
      %2 = graph.reverse %0 axes [1] : (<2048x8xf32>) -> <2048x8xf32>
      return %1, %2 : <2048x8xf32>, <2048x8xf32>
    }"""
    x[np.abs(x) < 2**-14] = 0
    with np.errstate(over="ignore"):
        expected = -x.astype("f2").astype("f4")
    np.testing.assert_array_equal(build(text, "--precision=f16")(x)[0][::-1], expected)


@pytest.mark.parametrize("has_matrices", [False, True])
def test_matrices(build, monkeypatch, has_matrices):
    """No size is a multiple of a matrix's. Small integers are exact as halves."""
    vulkan.use_newer_driver(monkeypatch)
    x, y = (rng.integers(-9, 9, shape).astype("f4") for shape in [(2, 101, 203), (2, 203, 76)])
    text = f"""
    func.func @main(%x: {type_of(x)}, %y: {type_of(y)}) -> {type_of(x @ y)} {{
      %0 = graph.matmul %x, %y : ({type_of(x)}, {type_of(y)}) -> {type_of(x @ y)}
      return %0 : {type_of(x @ y)}
    }}"""
    description = "compute-units=1,subgroup-size=8,float16" + ",matrix=8x8x8" * has_matrices
    program = build(text, "--precision=f16", "--device-description", description)
    assert uses(program.gpu, "OpCooperativeMatrixMulAdd") == has_matrices
    np.testing.assert_array_equal(program(x, y), x @ y)
