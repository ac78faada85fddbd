"""The tflite-gpu and tidl profiles, on both sides of each limit in their vendors' sources."""

import json

import numpy as np
import pytest
from support.operator_grid import i32, integers, reals, window
from support.pieces import Chain, partition, write_profile
from support.tflite import RELU, Model, list_operators, options, read_model, run_litert
from support.tools import ROOT, assert_matches


class Cases(Model):
    """Unconnected ops, each named for its case, with the rule that each must break."""

    def __init__(self):
        super().__init__()
        self.rules = {}

    def x(self, *shape, dtype="f4"):
        return self.input(reals(*shape) > 0 if dtype == "?" else reals(*shape).astype(dtype))

    def case(self, rule, code, operands, table=None, **settings):
        name = f"{code.lower()}_{len(self.rules)}"
        self.rules[name] = rule
        return self.op(code, operands, table, name=name, **settings)

    def save(self, folder):
        read = {x for op in self.graph.operators for x in op.inputs}
        made = [x for op in self.graph.operators for x in op.outputs]
        return super().save(folder, [x for x in made if x not in read])


def products(m):
    def product(rule, a, b, **flags):
        m.case(rule, "BATCH_MATMUL", [a, b], options("BatchMatMul", **flags))

    product(None, m.x(1, 2, 4, 4), m.x(1, 2, 4, 4))
    product("option", m.x(1, 2, 4, 4), m.x(1, 2, 4, 4), adjX=True)
    product("option", m.x(1, 2, 4, 4), m.x(1, 2, 4, 4), adjY=True)
    product(None, m.x(1, 2, 4, 4), reals(4, 3))
    product("constant_rank", m.x(1, 2, 4, 4), reals(1, 2, 4, 3))
    product("constant_operand", reals(4, 4), m.x(1, 2, 4, 4))


def versions(m):
    for rule, scales in (None, 0.1), ("version", [0.1, 0.2, 0.3]):
        weights = m.constant(integers(3, 8).astype("i1"), (scales, np.zeros_like(scales, int)))
        m.case(rule, "FULLY_CONNECTED", [m.x(1, 8), weights, -1], options("FullyConnected"))
    for rule, activation in (None, 0), ("version", RELU):
        table = window("TransposeConv", 0, (2, 2), activation=activation)
        operands = [i32(1, 4, 4, 3), reals(3, 2, 2, 2), m.x(1, 2, 2, 2), reals(3)]
        m.case(rule, "TRANSPOSE_CONV", operands, table)
    for rule, dtype in (None, "u1"), ("version", "i1"):
        x, grid = integers(4, 3, low=0, high=9).astype(dtype), (0.5, 0)
        operands = [m.input(x, quantization=grid), i32(2, 0)]
        m.case(rule, "GATHER", operands, options("Gather"), dtype=dtype, quantization=grid)


def compares(m):
    def less(rule):
        return m.case(rule, "LESS", [m.x(2, 3), m.x(2, 3)], dtype="?")

    less("readers")
    m.case(None, "ABS", [m.case(None, "CAST", [less(None)])])
    m.case(None, "SELECT_V2", [less(None), m.x(2, 3), m.x(2, 3)])
    # The delegate leaves a last cast to the CPU, and then nothing reads the compare.
    m.case("readers", "CAST", [less("readers")])
    m.case("output_type", "CAST", [less("reader_type")], dtype="i4")
    m.case(None, "LOGICAL_AND", [less("reader"), m.x(2, 3, dtype="?")], dtype="?")
    shared = less("readers")
    for _ in range(2):
        m.case(None, "SELECT_V2", [shared, m.x(2, 3), m.x(2, 3)])
    m.case("input_type", "EQUAL", [m.x(3, dtype="?"), m.x(3, dtype="?")], dtype="?")


def casts(m):
    m.case(None, "CAST", [m.x(3)], dtype="i4")
    m.case(None, "CAST", [m.x(3)], dtype="?")
    m.case(None, "CAST", [m.x(3, dtype="i4")])
    m.case("output_type", "CAST", [m.x(3, dtype="i4")], dtype="?")
    m.case("output_type", "CAST", [m.x(3)], dtype="f2")
    m.case(None, "ABS", [m.case("private_input", "CAST", [m.x(3, dtype="?")])])


def selects(m):
    def select(rule, *branches, shape=(1, 2, 2, 3)):
        m.case(rule, "SELECT_V2", [m.x(*shape, dtype="?"), *branches])

    select(None, m.x(1, 2, 2, 3), reals(1))
    select(None, reals(1, 2, 2, 3), m.x(1, 2, 2, 3))
    select("operand_shape", m.x(1, 2, 2, 3), m.x(3))
    select(None, m.x(1, 2, 2, 3), m.x(1, 2, 2, 3), shape=(1, 1, 1))
    select("condition_shape", m.x(1, 2, 2, 3), m.x(1, 2, 2, 3), shape=(1, 2, 1, 1))
    select("constant_rank", m.x(2, 3), reals(2, 3), shape=(2, 3))
    m.case("constant_operand", "SELECT_V2", [np.array([True, False]), m.x(2), m.x(2)])


def arithmetic(m):
    for rule, shape, other in [
        (None, (1, 2, 2, 3), (1, 3)),
        (None, (1, 2, 2, 3), (1, 1)),
        (None, (1, 2, 2, 3), (2, 2, 3)),
        ("operand_shape", (1, 2, 2, 3), (2, 3)),
        ("output_rank", (2, 2, 3), (1, 3)),
        ("batch", (2, 2, 2, 3), (2, 2, 3)),
        ("constant_batch", (2, 2, 2, 3), (2, 2, 2, 3)),
    ]:
        m.case(rule, "ADD", [m.x(*shape), reals(*other)], options("Add"))
    x = m.x(3)
    m.case(None, "MUL", [x, x], options("Mul"))
    m.case("repeated_input", "DIV", [x, x], options("Div"))
    m.case(None, "RELU_0_TO_1", [x])
    for rule, slopes in [
        (None, reals(1, 1, 3)),
        (None, reals(2, 2, 3)),
        ("constant_shape", reals(2, 1, 3)),
        ("constant_operand", m.x(3)),
    ]:
        m.case(rule, "PRELU", [m.x(1, 2, 2, 3), slopes])
    for rule, flags in (None, {}), ("option", {"exclusive": True}), ("option", {"reverse": True}):
        m.case(rule, "CUMSUM", [m.x(2, 3), np.array(1, "i4")], options("Cumsum", **flags))


def movement(m):
    for rule, shape, begin, end, strides in [
        (None, (1, 4, 4, 2), (0, 0, 1, 0), (1, 4, 4, 2), (1, 2, 2, 1)),
        (None, (3, 4, 2), (0, 1, 0), (3, 4, 2), (2, 2, 1)),
        ("stride", (1, 4, 4, 2), (0, 3, 0, 0), (1, 0, 4, 2), (1, -1, 1, 1)),
        ("exact_bounds", (1, 4, 4, 2), (0, 0, 0, 0), (1, 99, 4, 2), (1, 2, 1, 1)),
    ]:
        operands = [m.x(*shape), i32(*begin), i32(*end), i32(*strides)]
        m.case(rule, "STRIDED_SLICE", operands, options("StridedSlice"))
    for rank in 2, 3, 4:
        margins = np.ones((rank, 2), "i4")
        m.case(None, "PADV2", [m.x(*[2] * rank), margins, np.array(1.5, "f4")])
    x = m.case(None, "TANH", [m.x(2, 6)])
    table = options("Split", numSplits=2)
    m.case(None, "MUL", m.case(None, "SPLIT", [np.array(1, "i4"), x], table, count=2))
    m.case(None, "CONCATENATION", [m.x(2, 3), reals(1, 3)], options("Concatenation"))
    m.case("constant_operand", "GATHER", [reals(4, 3), m.input(i32(1, 2))], options("Gather"))


def tidl_layers(m):
    for code, kind in (
        ("RESIZE_BILINEAR", "ResizeBilinear"),
        ("RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighbor"),
    ):
        for rule, size, flags in [
            (None, (4, 4), {}),
            (None, (128, 128), {"halfPixelCenters": True}),
            ("scale", (6, 6), {}),
            ("scale", (1, 1), {}),
            ("equal_scales", (4, 8), {}),
            ("variant", (3, 3), {"alignCorners": True}),
        ]:
            m.case(rule, code, [m.x(1, 2, 2, 3), i32(*size)], options(kind, **flags))
    m.case(None, "LEAKY_RELU", [m.x(1, 2, 2, 3)], options("LeakyRelu", alpha=0.1))
    m.case(None, "ELU", [m.x(1, 2, 2, 3)])
    m.case(None, "PRELU", [m.x(1, 2, 2, 3), reals(1, 1, 3)])
    m.case("constant_shape", "PRELU", [m.x(1, 2, 2, 3), reals(2, 2, 3)])
    m.case("constant_operand", "PRELU", [m.x(1, 2, 2, 3), m.x(3)])


GPU = [products, versions, compares, casts, selects, arithmetic, movement]


def split(name, build, folder):
    """The cap on partitions is lifted, so that each case stands alone."""
    m = Cases()
    build(m)
    profile = json.loads((ROOT / f"profiles/{name}.json").read_text()) | {"max_partitions": 99}
    path = m.save(folder)
    return m, path, partition(path, write_profile(folder, **profile), "-o", folder / "pieces")


@pytest.mark.parametrize(
    ("name", "build"), [*(("tflite-gpu", build) for build in GPU), ("tidl", tidl_layers)]
)
def test_each_op_breaks_its_rule_or_none(tmp_path, name, build):
    m, path, report = split(name, build, tmp_path)
    broken = {
        op["nodes"][0]: op["reason"] and op["reason"]["rule"]
        for op in report["ops"]
        if op["op"] != "RESHAPE" and op["nodes"][0] in m.rules
    }
    assert broken == m.rules
    actual = Chain(tmp_path / "pieces")(m.feeds)
    for output, expected in run_litert(path, m.feeds).items():
        assert_matches(actual[output], expected)


def test_slices_and_pads_leave_at_a_rank_that_the_delegate_reads_rightly(tmp_path):
    split("tflite-gpu", movement, tmp_path)
    ranks = []
    for piece in (tmp_path / "pieces").glob("npu_*.tflite"):
        graph = read_model(piece).subgraphs[0]
        for op, (code, _) in zip(graph.operators, list_operators(piece), strict=True):
            if code in ("SLICE", "STRIDED_SLICE", "PADV2", "CONCATENATION"):
                ranks.append(len(graph.tensors[op.inputs[0]].shape))
    assert ranks == [4] * 8
