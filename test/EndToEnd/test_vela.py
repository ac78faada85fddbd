"""Arm's compiler takes all that the ethos-u55 profile does, on both sides of its limits."""

import json
import runpy
from itertools import product

import numpy as np
import pytest
from support.operator_grid import i32, window
from support.pieces import partition
from support.quantized_grid import TYPES, Quantized
from support.tflite import SAME, VALID, options
from support.tools import ROOT

find_cpu_operators = runpy.run_path(str(ROOT / "bench/vela.py"))["find_cpu_operators"]


def layers(m, grid):
    x = m.feed(1, 12, 12, 4, grid=grid)
    for padding, stride, dilation in product((SAME, VALID), (1, 3, 4), (1, 2)):
        settings = (padding, (stride, stride), (dilation, dilation))
        yield m.result(
            "CONV_2D", [x, *m.weights(grid, (8, 3, 3, 4), 0)], window("Conv2D", *settings)
        )
    for stride, multiplier in product((3, 4), (1, 2)):
        table = window("DepthwiseConv2D", VALID, (stride, stride), depthMultiplier=multiplier)
        weights = m.weights(grid, (1, 3, 3, 4 * multiplier), 3)
        yield m.result("DEPTHWISE_CONV_2D", [x, *weights], table)
    for padding, stride, size in [
        (SAME, 2, 24),
        (SAME, 2, 23),
        (SAME, 3, 36),
        (VALID, 2, 25),
        (VALID, 2, 26),
    ]:
        weights, bias = m.weights(grid, (5, 3, 3, 4), 0)
        table = window("TransposeConv", padding, (stride, stride))
        yield m.result("TRANSPOSE_CONV", [i32(1, size, size, 5), weights, x, bias], table)
    yield m.result("FULLY_CONNECTED", [x, *m.weights(grid, (9, 48), 0)], options("FullyConnected"))
    for code, padding, (size, stride) in product(
        ("AVERAGE_POOL_2D", "MAX_POOL_2D"), (SAME, VALID), [(8, 3), (9, 1), (4, 4)]
    ):
        table = window("Pool2D", padding, (stride, stride), filterHeight=size, filterWidth=size)
        yield m.result(code, [x], table, grid)


def arithmetic(m, grid):
    x = m.feed(1, 4, 5, 6, grid=grid)
    for code in "ABS ELU EXP GELU HARD_SWISH LOG QUANTIZE RSQRT".split():
        yield m.result(code, [x])
    for code in "RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1".split():
        yield m.result(code, [x], grid=grid)
    unit = 2.0 ** (1 - m.limits.bits)
    positive = (unit / 2, m.limits.min) if m.limits.bits == 8 else (unit, 0)
    yield m.result("LOGISTIC", [x], grid=positive)
    yield m.result("SOFTMAX", [x], options("Softmax", beta=1.0), positive)
    yield m.result("TANH", [x], grid=(unit, (m.limits.min + m.limits.max + 1) // 2))
    yield m.result("LEAKY_RELU", [x], options("LeakyRelu", alpha=0.2))
    yield m.result("PRELU", [x, m.constant(np.arange(6, dtype=m.dtype), m.grid())])
    for code, shape in product(
        "ADD SUB MUL SQUARED_DIFFERENCE MAXIMUM MINIMUM".split(),
        [(), (6,), (1, 4, 1, 1), (2, 4, 5, 6)],
    ):
        yield m.result(code, [x, m.feed(*shape, grid=grid)], grid=grid)
    for axes in (1, 2), (2,), (3,):
        yield m.result("MEAN", [x, i32(*axes)], options("Reducer"))
    for depth in 127, 128:
        table = options("ArgMax", outputType=2)
        yield m.op("ARG_MAX", [m.feed(1, 2, 2, depth), i32(3)], table, dtype="i4")


def movement(m, grid):
    x, border = m.feed(1, 5, 5, 4, grid=grid), i32(0, 0, 1, 2, 2, 1, 0, 0).reshape(4, 2)
    for (code, kind), (size, corners, centers) in product(
        [
            ("RESIZE_BILINEAR", "ResizeBilinear"),
            ("RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighbor"),
        ],
        [(5, 0, 1), (10, 0, 0), (15, 0, 0), (10, 0, 1), (20, 0, 1), (17, 1, 0), (10, 1, 0)],
    ):
        table = options(kind, alignCorners=corners, halfPixelCenters=centers)
        yield m.result(code, [x, i32(size, size)], table, grid)
    for code, operands, table in [
        ("PAD", [border], None),
        ("PAD", [np.roll(border, 1, 0)], None),
        ("MIRROR_PAD", [border], options("MirrorPad")),
        ("CONCATENATION", [x], options("Concatenation", axis=2)),
        ("SLICE", [i32(0, 1, 1, 1), i32(1, 2, 3, 2)], None),
        ("STRIDED_SLICE", [i32(0, 0, 0, 0), i32(1, 5, 5, 4), i32(1, 2, 2, 1)], None),
        ("STRIDED_SLICE", [i32(0, 0, 0, 0), i32(1, 5, 5, 4), i32(1, 1, 1, 2)], None),
        ("TRANSPOSE", [i32(0, 3, 1, 2)], None),
    ]:
        yield m.result(code, [x, *operands], table, grid)
    rows = m.result("RESHAPE", [m.result("ABS", [x], grid=grid), i32(10, 10)], grid=grid)
    yield m.result("TRANSPOSE", [rows, i32(1, 0)], grid=grid)


@pytest.mark.parametrize("dtype", TYPES)
def test_vela_takes_each_partition_whole(tmp_path, dtype):
    m, folder = Quantized(dtype), tmp_path / "pieces"
    outputs = [x for build in (layers, arithmetic, movement) for x in build(m, m.grid())]
    report = partition(m.save(tmp_path, outputs), "ethos-u55", "-o", folder)
    assert len(report["partitions"]) == 1
    assert find_cpu_operators(folder / "npu_0.tflite") == []

    if dtype == "i1":
        listed = json.loads((ROOT / "profiles/ethos-u55.json").read_text())["ops"]
        offloaded = {op["op"] for op in report["ops"] if not op["reason"]}
        assert set(listed) - offloaded == {"UNIDIRECTIONAL_SEQUENCE_LSTM"}
