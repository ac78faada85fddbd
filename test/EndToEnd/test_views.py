"""A slice of dynamic width reaches each reader that takes whole buffers."""

import numpy as np
import pytest
from support.mlir import name
from support.tools import BUILD, run

X = np.arange(20, dtype="f4").reshape(4, 5)
READERS = {
    "custom": """%y = graph.custom "Repeat"(%view) shapes(%sizes) parameters {times = 1}
      : (<?x?xf32>, <2xi32>) -> <?x?xf32>""",
    "list": """%zero = graph.constant dense<0> : <i32>
      %new = graph.list_new %zero : (<i32>) -> !list
      %set = graph.list_set %new, %zero, %view {grows} : (!list, <i32>, <?x?xf32>) -> !list
      %y = graph.list_get %set, %zero : (!list, <i32>) -> <?x?xf32>""",
    "branch": """%y = graph.if %p -> <?x?xf32> { graph.yield %view : <?x?xf32> }
      else { graph.yield %x : WHOLE }""",
    "reshape": "%y = graph.reshape %view, %sizes : (<?x?xf32>, <2xi32>) -> <?x?xf32>",
}


@pytest.mark.parametrize("whole", ["<?x?xf32>", "<4x5xf32>"])
@pytest.mark.parametrize("reader", READERS)
def test_view_keeps_its_rows(build, reader, whole, tmp_path):
    text = f"""!list = !graph.list<tensor<?x?xf32>>
    func.func @main(%x: WHOLE, %sizes: <2xi32>, %p: <i1>) -> <?x?xf32> {{
      %start = graph.constant dense<0> : <2xi32>
      %view = graph.slice %x, %start, %sizes : (WHOLE, <2xi32>, <2xi32>) -> <?x?xf32>
      {READERS[reader]}
      return %y : <?x?xf32>
    }}"""
    compiled = build(text.replace("WHOLE", whole)).compiled
    inputs = name([X, np.int32([3, 4]), np.True_])
    outputs = run(compiled, tmp_path, inputs, "--custom-op-lib", BUILD / "test/kernels.so")
    np.testing.assert_array_equal(outputs["output_0"], X[:3, :4])


@pytest.mark.parametrize("length", [0, 2])
def test_empty_slice_at_the_end(build, length):
    program = build(f"""
    func.func @main(%x: <{length}xf32>, %size: <1xi32>) -> <?xf32> {{
      %end = graph.constant dense<{length}> : <1xi32>
      %loose = graph.neg %x : (<{length}xf32>) -> <?xf32>
      %y = graph.slice %loose, %end, %size : (<?xf32>, <1xi32>, <1xi32>) -> <?xf32>
      return %y : <?xf32>
    }}""")
    assert program(X[0, :length], np.int32([0])).shape == (0,)
    assert "error" in program.error(X[0, :length], np.int32([1]))


def test_empty_slice_after_a_decided_branch(build):
    program = build("""
    func.func @main(%x: <2x0xf32>, %size: <2xi32>) -> <?x?xf32> {
      %start = graph.constant dense<0> : <2xi32>
      %p = graph.constant dense<1> : <i8> as <i1>
      %loose = graph.if %p -> <?x?xf32> {
        %minus = graph.neg %x : (<2x0xf32>) -> <?x?xf32>
        graph.yield %minus : <?x?xf32>
      } else {
        graph.yield %x : <2x0xf32>
      }
      %shape = graph.shape %loose : (<?x?xf32>) -> <2xi32>
      %same = graph.broadcast_to %loose, %shape : (<?x?xf32>, <2xi32>) -> <?x?xf32>
      %y = graph.slice %same, %start, %size : (<?x?xf32>, <2xi32>, <2xi32>) -> <?x?xf32>
      return %y : <?x?xf32>
    }""")
    assert program(X[:2, :0], np.int32([1, 0])).shape == (1, 0)
