"""Ops that take another form when they are long or wide, against NumPy."""

import numpy as np
import pytest
from support.mlir import element_of

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("dtype", ["f4", "u1"])
def test_top_k_is_stable_at_any_size(build, dtype):
    kind = element_of(dtype)
    program = build(f"""
    func.func @main(%x: <?x?x{kind}>, %k: <i32>) -> (<?x?x{kind}>, <?x?xi32>) {{
      %v, %i = graph.top_k %x, %k : (<?x?x{kind}>, <i32>) -> (<?x?x{kind}>, <?x?xi32>)
      return %v, %i : <?x?x{kind}>, <?x?xi32>
    }}""")
    for length, k in [(0, 0), (1, 1), (2, 2), (7, 0), (64, 64), (65, 33), (1000, 3), (999, 999)]:
        x = RNG.integers(0, 250, (3, length)).astype(dtype)
        order = np.argsort(-x.astype(int), kind="stable")[:, :k]
        values, positions = program(x, np.int32(k))
        np.testing.assert_array_equal(positions, order)
        np.testing.assert_array_equal(values, np.take_along_axis(x, order, 1))


@pytest.mark.parametrize("k", [5, 37])
def test_top_k_puts_nan_last(build, k):
    program = build(f"""
    func.func @main(%x: <40xf32>) -> <{k}xi32> {{
      %k = graph.constant dense<{k}> : <i32>
      %v, %i = graph.top_k %x, %k : (<40xf32>, <i32>) -> (<{k}xf32>, <{k}xi32>)
      return %i : <{k}xi32>
    }}""")
    x = RNG.standard_normal(40, "f4")
    x[[0, 2, 9, 30, 39]] = np.nan
    np.testing.assert_array_equal(program(x), np.argsort(-x, kind="stable")[:k])


def test_wide_concat_of_views(build):
    count = 40
    parts = "\n".join(
        f"""%b{i} = graph.constant dense<[0, {i % 3}]> : <2xi32>
        %p{i} = graph.strided_slice %x, %b{i}, %end strides [1, 1] end_mask 1
          : (<?x?xf32>, <2xi32>, <2xi32>) -> <?x?xf32>"""
        for i in range(count)
    )
    program = build(f"""
    func.func @main(%x: <?x?xf32>) -> <?x?xf32> {{
      %end = graph.constant dense<[0, -1]> : <2xi32>
      {parts}
      %y = graph.concat {", ".join(f"%p{i}" for i in range(count))} axis 1
        : ({", ".join(["<?x?xf32>"] * count)}) -> <?x?xf32>
      return %y : <?x?xf32>
    }}""")
    for width in 3, 7:
        x = RNG.standard_normal((4, width), "f4")
        expected = np.concatenate([x[:, i % 3 : -1] for i in range(count)], 1)
        np.testing.assert_array_equal(program(x), expected)


@pytest.mark.parametrize("rows", ["?", "1000000"])
def test_long_sums_do_not_drift(build, rows):
    program = build(f"""
    func.func @main(%x: <{rows}x4xf32>) -> (<4xf32>, <f32>) {{
      %columns = graph.reduce sum %x axes [0] : (<{rows}x4xf32>) -> <4xf32>
      %all = graph.reduce mean %x axes [0, 1] : (<{rows}x4xf32>) -> <f32>
      return %columns, %all : <4xf32>, <f32>
    }}""")
    x = np.full((1_000_000, 4), 0.1, "f4")
    columns, mean = program(x)
    np.testing.assert_allclose(columns, x.sum(0, "f8"), rtol=1e-7)
    np.testing.assert_allclose(mean, x.mean(dtype="f8"), rtol=1e-7)


def test_running_sum_of_halves_does_not_stall(build):
    program = build("""
    func.func @main(%x: <5000xf16>) -> <5000xf16> {
      %y = graph.scan sum %x axis 0 : (<5000xf16>) -> <5000xf16>
      return %y : <5000xf16>
    }""")
    np.testing.assert_array_equal(program(np.ones(5000, "f2")), np.arange(1, 5001).astype("f2"))
