"""Layers that become one kernel, or that skip work, against NumPy in float64."""

import itertools

import numpy as np
import pytest
from support.mlir import type_of

rng = np.random.default_rng(0)
each_device = pytest.mark.parametrize("device", ["", "nvidia,shared-bytes=32768"])


def reals(*shape):
    return rng.uniform(-1, 1, shape).astype("f4")


def check(build, device, body, inputs, expected):
    """`body` goes from %x0, %x1... to %y, and names their types $0, $1... and $y."""
    types = {f"${i}": type_of(x) for i, x in enumerate(inputs)}
    arguments = ", ".join(f"%x{name[1:]}: {name}" for name in types)
    text = f"func.func @main({arguments}) -> $y {{ {body} \n return %y : $y }}"
    for name, kind in (types | {"$y": type_of(expected.astype(inputs[0].dtype))}).items():
        text = text.replace(name, kind)
    program = build(text, "--device-description", device)
    assert program.placement["host_ops"] == 0
    actual = program(*inputs)
    np.testing.assert_allclose(
        actual, expected, atol=2e-6 * np.abs(expected[~np.isnan(expected)]).max()
    )
    return program.placement["dispatches"]


def softmax(x):
    powers = np.exp(x.astype("f8"))
    return powers / powers.sum(-1, keepdims=True)


@each_device
@pytest.mark.parametrize("shape", [(37, 50), (3, 5, 256), (1, 1001)])
def test_softmax_is_one_kernel(build, device, shape):
    x = 9 * reals(*shape)
    assert check(build, device, "%y = graph.softmax %x0 : $0", [x], softmax(x)) == 1


@each_device
def test_normalization_is_one_kernel(build, device):
    x, scale = reals(21, 96) + 3, reals(96)
    body = """
      %mean = graph.reduce mean %x0 axes [1] keep_dims : ($0) -> <21x1xf32>
      %centered = graph.sub %x0, %mean : ($0, <21x1xf32>) -> $0
      %squares = graph.mul %centered, %centered : $0
      %variance = graph.reduce mean %squares axes [1] keep_dims : ($0) -> <21x1xf32>
      %factor = graph.rsqrt %variance : <21x1xf32>
      %normal = graph.mul %centered, %factor : ($0, <21x1xf32>) -> $0
      %y = graph.mul %normal, %x1 : ($0, $1) -> $0"""
    wide = x.astype("f8")
    expected = (wide - wide.mean(1, keepdims=True)) / wide.std(1, keepdims=True) * scale
    assert check(build, device, body, [x, scale], expected) == 1


@each_device
def test_attention_is_one_kernel(build, device):
    query, key, value = reals(3, 19, 16), reals(3, 16, 30), reals(3, 30, 12)
    body = """
      %scores = graph.matmul %x0, %x1 : ($0, $1) -> <3x19x30xf32>
      %weights = graph.softmax %scores : <3x19x30xf32>
      %heads = graph.matmul %weights, %x2 : (<3x19x30xf32>, $2) -> <3x19x12xf32>
      %y = graph.transpose %heads [1, 0, 2] : (<3x19x12xf32>) -> $y"""
    expected = (softmax(query.astype("f8") @ key) @ value).transpose(1, 0, 2)
    assert check(build, device, body, [query, key, value], expected) == 1


@each_device
def test_depthwise_and_pointwise_are_one_kernel(build, device):
    x, taps, weights = reals(1, 9, 11, 24), reals(1, 3, 3, 24), reals(10, 1, 1, 24)
    body = """
      %0 = graph.depthwise_conv2d %x0, %x1 valid : ($0, $1) -> <1x7x9x24xf32>
      %y = graph.conv2d %0, %x2 valid : (<1x7x9x24xf32>, $2) -> $y"""
    windows = np.lib.stride_tricks.sliding_window_view(x.astype("f8"), (3, 3), (1, 2))
    expected = np.einsum("nyxcij,ijc,oc->nyxo", windows, taps[0], weights[:, 0, 0])
    assert check(build, device, body, [x, taps, weights], expected) == 1


@pytest.mark.parametrize(
    ("dtype", "columns", "order", "dispatches"),
    [
        ("f4", 5, [2, 0, 1], 1),
        ("f4", 8, [1, 0, 2], 1),
        ("i1", 8, [1, 0, 2], 1),
        ("i1", 8, [2, 0, 1], 2),
    ],
)
def test_reduction_stores_transposed(build, dtype, columns, order, dispatches):
    """Unless threads would have to share a word."""
    x = rng.integers(-99, 99, (3, 7, 5, columns)).astype(dtype)
    reduced = type_of(x.max(2))
    program = build(f"""
    func.func @main(%x: {type_of(x)}) -> {type_of(x.max(2).transpose(order))} {{
      %0 = graph.reduce max %x axes [2] : ({type_of(x)}) -> {reduced}
      %1 = graph.transpose %0 {order} : ({reduced}) -> {type_of(x.max(2).transpose(order))}
      return %1 : {type_of(x.max(2).transpose(order))}
    }}""")
    assert program.placement["dispatches"] <= dispatches
    np.testing.assert_array_equal(program(x), x.max(2).transpose(order))


@pytest.mark.parametrize("padding", ["same", "valid"])
@pytest.mark.parametrize(
    ("size", "strides"), [((2, 2), (2, 2)), ((4, 3), (2, 1)), ((3, 5), (2, 3)), ((1, 2), (2, 3))]
)
def test_transposed_convolution(build, padding, size, strides):
    """A NaN reaches only the pixels that its taps do."""
    x, weights = reals(2, 4, 5, 3), reals(6, *size, 3)
    x[0, 1, 2, 0] = np.nan
    pixels, size, strides = np.array([4, 5]), np.array(size), np.array(strides)
    full = (pixels - 1) * strides + np.maximum(size, strides)
    expected = np.zeros((2, *full, 6))
    for (i, j), (y, z) in itertools.product(np.ndindex(*size), np.ndindex(*pixels)):
        expected[:, y * strides[0] + i, z * strides[1] + j] += x[:, y, z] @ weights[:, i, j].T
    if padding == "same":
        (top, left), (height, width) = (full - pixels * strides) // 2, pixels * strides
        expected = expected[:, top : top + height, left : left + width]
    body = f"""
      %shape = graph.constant dense<{list(expected.shape)}> : <4xi32>
      %weights = graph.constant dense<{weights.tolist()}> : {type_of(weights)}
      %y = graph.transpose_conv2d %x0, %weights, %shape {padding} strides {strides.tolist()}
          : ($0, {type_of(weights)}, <4xi32>) -> $y"""
    check(build, "", body, [x], expected)
