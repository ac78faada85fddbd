"""A .tflite that was written for one batch runs another, or names what is in the way."""

import numpy as np
import pytest
from support.operator_grid import i32, integers, reals, window
from support.operator_grid.recurrent import FEATURES, lstm, rnn, svdf
from support.tflite import TANH, Model, options, run_litert
from support.tools import assert_matches, export_model, refusal, run


def check(m, folder, batch="3"):
    """Each sample must get what LiteRT gives it in a batch of the stored size."""
    path = m.save(folder)
    groups = [
        {
            name: np.roll(x, shift) * (shift + 1 if x.dtype == "f4" else 1)
            for name, x in m.feeds.items()
        }
        for shift in range(3)
    ]
    feeds = {name: np.concatenate([group[name] for group in groups]) for name in m.feeds}
    flags = [
        f"--input-shape={name}={','.join(map(str, [batch, *x.shape[1:]]))}"
        for name, x in feeds.items()
    ]
    each = [run_litert(path, group, m.runs) for group in groups]
    for actual in (
        run(path, folder, feeds, *flags, "--repeat", m.runs),
        run_litert(export_model(path, folder, *flags), feeds, m.runs),
    ):
        for name in each[0]:
            assert_matches(actual[name], np.concatenate([outputs[name] for outputs in each]))


def reshape(m, x, *shape):
    return m.op("RESHAPE", [x, i32(*shape)])


def softmax(m, x):
    return m.op("SOFTMAX", [x], options("Softmax", beta=1))


@pytest.mark.parametrize("batch", ["3", "?"])
def test_reshapes(batch, tmp_path):
    m = Model()
    fed = m.input(reals(1, 2, 3, 4))
    for shapes in [
        [(1, 24)],
        [(1, -1, 2)],
        [(-1, 4)],
        [(-1, 4), (1, 6, 4)],
        [(6, 4), (1, 2, -1)],
        [(1, 1, 24), (4, -1), (1, 24)],
    ]:
        x = fed
        for shape in shapes:
            x = softmax(m, reshape(m, x, *shape))
        m.graph.outputs.append(x)
    check(m, tmp_path, batch)


@pytest.mark.parametrize(("stored", "batch"), [(1, "3"), (1, "?"), (2, "6")])
def test_attention_with_heads_in_the_batch(stored, batch, tmp_path):
    m = Model()
    x, mask = m.input(reals(stored, 4, 6)), m.input(reals(stored, 1, 5))
    x = m.op("CONCATENATION", [np.ones((stored, 1, 6), "f4"), x], options("Concatenation", axis=1))
    x = m.op("TRANSPOSE", [x, i32(1, 0, 2)])
    x = m.op("FULLY_CONNECTED", [x, reals(6, 6) / 9, reals(6)], options("FullyConnected"))
    heads = m.op("TRANSPOSE", [reshape(m, x, 5, 2 * stored, 3), i32(1, 0, 2)])
    scores = m.op("BATCH_MATMUL", [heads, heads], options("BatchMatMul", adjY=True))
    if stored == 1:
        scores = m.op("ADD", [m.op("ADD", [scores, mask]), reals(2, 5, 5)])
    x = m.op("BATCH_MATMUL", [softmax(m, scores), heads], options("BatchMatMul"))
    x = m.op("TRANSPOSE", [reshape(m, x, stored, 2, 5, 3), i32(0, 2, 1, 3)])
    x = m.op("SLICE", [x, i32(0, 0, 0, 0), i32(stored, 2, 2, 3)])
    table = options("StridedSlice", shrinkAxisMask=2)
    m.op("STRIDED_SLICE", [x, i32(0, 1), i32(stored, 2), i32(1, 1)], table)
    check(m, tmp_path, batch)


@pytest.mark.parametrize("batch", ["3", "?"])
def test_what_a_converter_simplifies_at_batch_1(batch, tmp_path):
    """Transposes to and from time-major become reshapes, and a factor loses its ones."""
    m = Model()
    x = m.input(reals(1, 5, 4))
    steps = m.op("REVERSE_V2", [reshape(m, x, 5, 1, 4), i32(0)])
    steps = m.op("CUMSUM", [steps, np.array(0, "i4")], options("Cumsum"))
    m.op("MUL", [reshape(m, steps, 1, 5, 4), m.op("MEAN", [x, i32(1)], options("Reducer"))])
    check(m, tmp_path, batch)


def test_layers_and_lookups(tmp_path):
    m = Model()
    x, at = m.input(reals(1, 2, 3, 4)), m.input(integers(1, 2, low=0, high=2))
    x = m.op(
        "TRANSPOSE_CONV",
        [i32(1, 4, 6, 5), reals(5, 3, 3, 4), x],
        window("TransposeConv", strides=(2, 2)),
    )
    means = m.op("MEAN", [x, i32(1, 2)], options("Reducer"))
    m.graph.outputs = [
        m.op("MUL", [x, m.op("LOGISTIC", [reshape(m, means, 1, 1, 1, 5)])]),
        m.op("GATHER", [reals(3, 7), at], options("Gather")),
        m.op("GATHER", [x, at], options("Gather", axis=2, batchDims=1)),
        m.op("BROADCAST_TO", [reshape(m, means, 1, 5, 1), i32(1, 5, 2)]),
        m.op("SPACE_TO_DEPTH", [x], options("SpaceToDepth", blockSize=2)),
    ]
    none = np.zeros((2, 2), "i4")
    blocks = m.op("SPACE_TO_BATCH_ND", [x, i32(2, 2), none])
    blocks = m.op("CONV_2D", [blocks, reals(2, 2, 2, 5), reals(2)], window("Conv2D"))
    m.graph.outputs.append(m.op("BATCH_TO_SPACE_ND", [blocks, i32(2, 2), none]))
    check(m, tmp_path)


@pytest.mark.parametrize("layer", ["SVDF", "RNN", "LSTM"])
def test_state(layer, tmp_path):
    m, x, tanh = Model(), reals(1, 4, FEATURES), {"fusedActivationFunction": TANH}
    if layer == "SVDF":
        svdf(m, x[:, 0], options("SVDF", rank=1), hybrid=False)
    elif layer == "RNN":
        rnn(m, x, "UNIDIRECTIONAL_SEQUENCE_RNN", options("SequenceRNN", **tanh))
    else:
        lstm(
            m, x, "UNIDIRECTIONAL_SEQUENCE_LSTM", options("UnidirectionalSequenceLSTM", **tanh), ""
        )
    for tensor in m.graph.tensors:
        if tensor.isVariable:
            tensor.shape[0] = 1
    check(m, tmp_path)


def test_batch_that_is_declared_dynamic_but_is_not(tmp_path):
    m = Model()
    reshape(m, m.input(reals(1, 2, 3)), 1, 6)
    m.graph.tensors[0].shapeSignature = [-1, 2, 3]
    check(m, tmp_path)


def test_detections(tmp_path):
    m = Model()
    operands = [m.input(reals(1, 9, 4) / 3), m.input(reals(1, 9, 3, low=0) / 9), reals(9, 4, low=1)]
    scales = {f"{axis}_scale": 5.0 for axis in "xywh"}
    limits = {"max_detections": 2, "max_classes_per_detection": 1, "num_classes": 2}
    thresholds = {"nms_score_threshold": 0.0, "nms_iou_threshold": 0.99}
    m.custom("TFLite_Detection_PostProcess", operands, scales | limits | thresholds, count=4)
    check(m, tmp_path)


def test_step_that_is_time_major(tmp_path):
    m = Model()
    step = reshape(m, m.input(reals(1, 4)), 1, 1, 4)
    steps = m.op("CONCATENATION", [step, m.op("TANH", [step])], options("Concatenation"))
    m.op("SUM", [steps, i32(0)], options("Reducer"))
    check(m, tmp_path)


MIXING = {
    "merged output": lambda m, x: ("RESHAPE", [x, i32(6, 4)]),
    "output with two ones": lambda m, x: ("RESHAPE", [x, i32(1, 1, 24)]),
    "constant output": lambda m, x: ("ZEROS_LIKE", [x]),
    "gather": lambda m, x: ("GATHER", [reshape(m, x, -1, 4), i32(0, 2)], options("Gather")),
    "gather_nd": lambda m, x: ("GATHER_ND", [x, i32(0, 2)[None]]),
    "slice": lambda m, x: ("SLICE", [reshape(m, x, -1, 4), i32(0, 0), i32(2, 4)]),
    "index": lambda m, x: (
        "STRIDED_SLICE",
        [x, i32(0), i32(1), i32(1)],
        options("StridedSlice", shrinkAxisMask=1),
    ),
    "sum": lambda m, x: ("SUM", [x, i32(0, 1)], options("Reducer", keepDims=True)),
    "softmax": lambda m, x: ("SOFTMAX", [reshape(m, x, -1)], options("Softmax", beta=1)),
    "pad": lambda m, x: ("PAD", [x, i32(1, 0, 0, 0, 0, 0).reshape(3, 2)]),
    "tile": lambda m, x: ("TILE", [x, i32(2, 1, 1)]),
    "concat": lambda m, x: ("CONCATENATION", [x, m.op("TANH", [x])], options("Concatenation")),
    "product of rows": lambda m, x: (
        "BATCH_MATMUL",
        [reshape(m, x, -1, 4)] * 2,
        options("BatchMatMul", adjY=True),
    ),
}


@pytest.mark.parametrize("name", MIXING)
def test_op_that_would_mix_samples_is_named(name, tmp_path):
    m = Model()
    m.op(*MIXING[name](m, m.input(reals(1, 6, 4))), name="culprit")
    message = refusal("inspect", m.save(tmp_path), "--input-shape", "x0=3,6,4")
    assert message.startswith("error: node 'culprit': ")
    assert "has batch 1 built in" in message


def test_index_into_a_merged_batch_of_two(tmp_path):
    m = Model()
    m.op("GATHER", [reshape(m, m.input(reals(2, 6, 4)), -1, 4), i32(0, 6)], options("Gather"))
    assert "batch 2 built in" in refusal("inspect", m.save(tmp_path), "--input-shape", "x0=4,6,4")


@pytest.mark.parametrize(
    ("stored", "declared", "given"),
    [
        ((1, 6, 4), [-1, 6, 4], (3, 6, 4)),
        ((2, 6, 4), None, (3, 6, 4)),
        ((1, 6, 4), None, (1, 9, 4)),
    ],
)
def test_size_that_is_no_baked_in_batch_is_as_in_litert(stored, declared, given, tmp_path):
    m, feeds = Model(), {"x0": reals(*given)}
    m.op("SUM", [reshape(m, m.input(reals(*stored)), -1, 4), i32(0)], options("Reducer"))
    m.graph.tensors[0].shapeSignature = declared
    path = m.save(tmp_path)
    actual = run(path, tmp_path, feeds, "--input-shape", f"x0={','.join(map(str, given))}")
    assert_matches(*actual.values(), *run_litert(path, feeds).values())
