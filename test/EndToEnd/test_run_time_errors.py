"""Data that a node can't take ends the run with the node's name."""

import numpy as np
import pytest
from support.mlir import type_of


def build_node(build, op, operands, result):
    """`op` reads %a and %b."""
    signature = f"({', '.join(operands)}) -> {result}"
    return build(f"""
    func.func @main(%a: {operands[0]}, %b: {operands[1]}) -> {result} {{
      %0 = graph.{op} : {signature} loc("scope/node")
      return %0 : {result}
    }}""")


@pytest.mark.parametrize("dtype", ["i1", "i4", "i8", "u4"])
def test_gather_index(build, dtype):
    data, indices = np.float32([5, 6, 7]), np.full(40, 2, dtype)
    program = build_node(build, "gather %a, %b axis 0", ["<3xf32>", type_of(indices)], "<40xf32>")
    assert program(data, indices).tolist() == [7] * 40
    for bad in (3, -1, np.iinfo(dtype).max):
        indices[-1] = np.array(bad).astype(dtype)
        assert program.error(data, indices) == (
            "error: node 'scope/node': an index is outside [0, 3)"
        )


@pytest.mark.parametrize("op", ["div", "rem", "floor_div", "floor_mod"])
def test_integer_division(build, op):
    program = build_node(build, f"{op} %a, %b", ["<?xi32>"] * 2, "<?xi32>")
    lowest = np.full(40, -(2**31), "i4")
    assert program(lowest, np.int32([-1])).tolist() == [-(2**31) if "div" in op else 0] * 40
    assert program.error(lowest, np.arange(-39, 1, dtype="i4")) == (
        "error: node 'scope/node': integer division by zero"
    )


def ones(*shape):
    return np.ones(shape, "f4")


ANY = "<?x?xf32>"


@pytest.mark.parametrize(
    ("op", "second", "message"),
    [
        ("add %a, %b", ones(2, 4), "the shapes must broadcast"),
        ("matmul %a, %b", ones(4, 2), "the inner dimensions must match"),
        ("concat %a, %b axis 0", ones(2, 4), "the shapes may differ only along axis 0"),
        ("reshape %a, %b", np.int32([4, -1]), "the old and new shapes must have as many elements"),
        ("broadcast_to %a, %b", np.int32([2, 6]), "the input must broadcast to the shape"),
        ("tile %a, %b", np.int32([1, -1]), "multiples must not be negative"),
        ("pad %a, %b", np.int32([[0, 0], [0, -1]]), "paddings must not be negative"),
        ("tile %a, %b", np.int32([2**29, 2**29]), "not enough memory"),
        ("tile %a, %b", np.int64([2**31, 2**32]), ""),
        ("tile %a, %b", np.int64([2**63 - 1, 2**63 - 1]), ""),
    ],
)
def test_shapes_that_disagree(build, op, second, message):
    operands = [ANY, ANY if second.dtype.kind == "f" else type_of(second)]
    error = build_node(build, op, operands, ANY).error(ones(2, 3), second)
    assert error.startswith("error: node 'scope/node': ")
    assert message in error


def test_declared_shape_is_checked(build):
    program = build_node(build, "reshape %a, %b", ["<6xf32>", "<2xi32>"], "<2x3xf32>")
    assert program(ones(6), np.int32([2, -1])).shape == (2, 3)
    assert program.error(ones(6), np.int32([3, 2])).startswith("error: node 'scope/node': ")


def test_assert(build):
    program = build("""
    func.func @main(%p: <i1>, %x: <f32>) -> <f32> {
      graph.assert %p, "x must be sorted" loc("guard")
      return %x : <f32>
    }""")
    assert program(True, np.float32(2)) == 2
    assert program.error(False, np.float32(2)) == "error: node 'guard': x must be sorted"
