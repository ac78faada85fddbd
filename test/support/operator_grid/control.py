"""Subgraphs, resource variables and sparse constants."""

from functools import partial

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from support.operator_grid.cases import reals, register
from support.tflite import RESOURCE, options

ONE = np.array(1, "i4")


def branch(m, x, flag):
    def side(code):
        return m.subgraph(lambda g, y: [g.op(code, [y])], x)

    table = options("If", thenSubgraphIndex=side("TANH"), elseSubgraphIndex=side("NEG"))
    m.op("IF", [m.input(np.array(flag)), m.input(x)], table)


def loop(m, x, trips, step):
    """Runs `step(model, x)` that many times."""
    count = np.array(trips, "i4")
    table = options(
        "While",
        condSubgraphIndex=m.subgraph(
            lambda g, i, _: [g.op("GREATER", [i, ONE * 0], dtype="?")], count, x
        ),
        bodySubgraphIndex=m.subgraph(
            lambda g, i, y: [g.op("SUB", [i, ONE], dtype="i4"), step(g, y)], count, x
        ),
    )
    m.graph.outputs = m.op("WHILE", [m.input(count), m.input(x)], table, dtype=["i4", "f4"])[1:]


def get_handle(m):
    return m.op(
        "VAR_HANDLE", [], options("VarHandle", sharedName="total", container=""), dtype=RESOURCE
    )


def accumulate(m, x):
    """Adds `x` to a variable, and returns what that held before."""
    handle = get_handle(m)
    before = m.op("READ_VARIABLE", [handle], shape=(2, 9))
    m.op("ASSIGN_VARIABLE", [handle, m.op("ADD", [before, x], shape=(2, 9))], count=0)
    return m.op("NEG", [before])


def running_total(m, x, first, trips):
    def initialize(g):
        g.op("ASSIGN_VARIABLE", [get_handle(g), first], count=0)
        return []

    m.runs = 3
    m.op("CALL_ONCE", [], options("CallOnce", initSubgraphIndex=m.subgraph(initialize)), count=0)
    if trips:
        loop(m, x, trips, accumulate)
    else:
        accumulate(m, m.input(x))


def composite(m, x):
    index = m.subgraph(lambda g, y: [g.op("MUL", [y, g.op("LOGISTIC", [y])])], x)
    table = options(
        "StableHLOComposite",
        name="test.swish",
        decompositionSubgraphIndex=index,
        compositeAttributes=[],
    )
    m.op("STABLEHLO_COMPOSITE", [m.input(x)], table)


def densify(m, x, values):
    """The constant has one entry in each of its three rows."""
    sparse = m.constant(values)
    rows, columns = schema.DimensionMetadataT(), schema.DimensionMetadataT()
    rows.denseSize, columns.format = 3, schema.DimensionType.SPARSE_CSR
    for field, entries in (("arraySegments", [0, 1, 2, 3]), ("arrayIndices", [2, 0, 3])):
        vector = schema.Int32VectorT()
        vector.values = entries
        setattr(columns, field, vector)
        setattr(columns, f"{field}Type", schema.SparseIndexVector.Int32Vector)
    tensor = m.graph.tensors[sparse]
    tensor.shape, tensor.sparsity = [3, 4], schema.SparsityParametersT()
    tensor.sparsity.traversalOrder, tensor.sparsity.dimMetadata = [0, 1], [rows, columns]
    m.op("ADD", [m.input(x), m.op("DENSIFY", [sparse])])


def add_control():
    for flag in (False, True):
        register("IF", partial(branch, x=reals(2, 9), flag=flag))
        register(
            "WHILE",
            partial(loop, x=reals(2, 9), trips=3 * flag, step=lambda g, y: g.op("SIN", [y])),
        )
    for first, trips in [(reals(2, 9), 0), (np.zeros((2, 9), "f4"), 2)]:
        register("CALL_ONCE", partial(running_total, x=reals(2, 9), first=first, trips=trips))
    register("STABLEHLO_COMPOSITE", partial(composite, x=reals(2, 9)))
    register("DENSIFY", partial(densify, x=reals(3, 4), values=reals(3)))
