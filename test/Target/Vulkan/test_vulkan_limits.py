"""A faster form of a kernel is taken only where it fits the device."""

import numpy as np
import pytest
from support.mlir import type_of

rng = np.random.default_rng(0)


@pytest.mark.parametrize("dtype", ["i1", "i2"])
@pytest.mark.parametrize("columns", [1, 3, 4])
def test_workgroups_share_no_word_of_narrow_sums(build, dtype, columns):
    x = rng.integers(-99, 99, (1 << 18, columns)).astype(dtype)
    expected = x.sum(0, dtype)
    program = build(f"""
    func.func @main(%x: {type_of(x)}) -> {type_of(expected)} {{
      %y = graph.reduce sum %x axes [0] : ({type_of(x)}) -> {type_of(expected)}
      return %y : {type_of(expected)}
    }}""")
    np.testing.assert_array_equal(program(x), expected)
    # Only whole words of sums can be cut into parts, which a second kernel adds up.
    assert program.placement["dispatches"] == len(program.gpu.shaders) == 1 + (columns == 4)


def test_transposed_convolution_whose_result_fills_a_buffer(build):
    """Before they are cropped, its phases are larger than that."""
    program = build("""
    func.func @main(%x: <1x256x256x8xf32>, %w: <128x4x4x8xf32>) -> <1x512x512x128xf32> {
      %shape = graph.constant dense<[1, 512, 512, 128]> : <4xi32>
      %y = graph.transpose_conv2d %x, %w, %shape same strides [2, 2]
          : (<1x256x256x8xf32>, <128x4x4x8xf32>, <4xi32>) -> <1x512x512x128xf32>
      return %y : <1x512x512x128xf32>
    }""")
    assert program.placement["host_ops"] == 0


@pytest.mark.parametrize(("buffers", "dispatches"), [(4, 2), (5, 1)])
def test_joined_kernel_binds_no_more_buffers_than_there_are(build, buffers, dispatches):
    """Each tensor fills a buffer, so no two can share a binding."""
    text = """
    func.func @main(%x: $, %u: $, %v: $, %w: $) -> $ {
      %0 = graph.matmul %x, %u : ($, $) -> $
      %1 = graph.matmul %0, %v : ($, $) -> $
      %2 = graph.matmul %1, %w : ($, $) -> $
      return %2 : $
    }""".replace("$", "<2097152x4x4xf32>")
    program = build(text, f"--device-description=storage-buffers={buffers}")
    assert program.placement["dispatches"] == dispatches


def test_output_is_halved_only_if_its_rows_then_fit_shared_memory(build):
    x, u, v, w = (
        rng.uniform(-1, 1, shape).astype("f4")
        for shape in [(20000, 16), (16, 128), (128, 4), (20000, 8)]
    )
    text = """
    func.func @main(%x: <20000x16xf32>, %u: <16x128xf32>, %v: <128x4xf32>, %w: <20000x8xf32>)
        -> <4x8xf32> {
      %0 = graph.matmul %x, %u : (<20000x16xf32>, <16x128xf32>) -> <20000x128xf32>
      %1 = graph.matmul %0, %v : (<20000x128xf32>, <128x4xf32>) -> <20000x4xf32>
      %2 = graph.softmax %1 : <20000x4xf32>
      %3 = graph.matmul %2 transposed, %w : (<20000x4xf32>, <20000x8xf32>) -> <4x8xf32>
      return %3 : <4x8xf32>
    }"""
    program = build(text, "--device-description=compute-units=1024", "--precision=f16")
    powers = np.exp(x.astype("f8") @ u @ v)
    expected = (powers / powers.sum(1, keepdims=True)).T @ w
    np.testing.assert_allclose(program(x, u, v, w), expected, atol=2e-3 * np.abs(expected).max())
