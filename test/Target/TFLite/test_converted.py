"""What only a converter writes: subgraphs, and sparse and packed weights."""

import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema
from support.operator_grid import i32, reals, window
from support.tflite import SAME, VALID, Model, options, run_litert
from support.tools import PATHS, assert_matches, compile_model, refusal, run


def convert(function, folder, *specs, optimizations=()):
    concrete = tf.function(function, input_signature=specs).get_concrete_function()
    converter = tf.lite.TFLiteConverter.from_concrete_functions([concrete])
    converter.optimizations = list(optimizations)
    (folder / "model.tflite").write_bytes(converter.convert())
    return folder / "model.tflite"


def assert_agrees(path, feeds, folder):
    for flags in PATHS.values():
        compiled = compile_model(path, folder, *flags)
        for feed in feeds:
            actual = run(compiled, folder, feed)
            for name, expected in run_litert(path, feed).items():
                assert_matches(actual[name], expected)


def test_branch_in_a_growing_loop(tmp_path):
    def grow(x, n):
        def body(i, rows):
            row = tf.cond(i % 2 > 0, lambda: tf.tanh(rows[-1:]), lambda: rows[:1] * 2)
            return i + 1, tf.concat([rows, row], 0)

        shapes = [tf.TensorShape([]), tf.TensorShape([None, 3])]
        return tf.while_loop(lambda i, _: i < n, body, [0, x], shapes)[1]

    path = convert(grow, tmp_path, tf.TensorSpec([1, 3], name="x"), tf.TensorSpec([], "int32", "n"))
    assert_agrees(path, [{"x": reals(1, 3), "n": np.array(n, "i4")} for n in (0, 1, 4)], tmp_path)


def test_loop_over_time_takes_another_batch(tmp_path):
    def accumulate(x):
        steps = tf.scan(lambda sums, step: tf.tanh(sums + step), tf.transpose(x, [1, 0, 2]))
        return tf.reshape(tf.transpose(steps, [1, 0, 2]), [1, 5, 4])

    path, x = convert(accumulate, tmp_path, tf.TensorSpec([1, 5, 4], name="x")), reals(3, 5, 4)
    [actual] = run(path, tmp_path, {"x": x}, "--input-shape", "x=3,5,4").values()
    assert_matches(actual, np.concatenate([accumulate(sample[None]) for sample in x]))


def test_subgraph_that_calls_itself(tmp_path):
    m = Model()
    m.op("WHILE", [m.input(np.array(True))], options("While"), dtype="?")
    assert "cycle of calls" in refusal("inspect", m.save(tmp_path))
    m.graph.operators[0].builtinOptions.bodySubgraphIndex = 7
    assert "it lacks subgraph 7" in refusal("inspect", m.save(tmp_path))


@pytest.mark.parametrize("block", [1, 4])
def test_sparse_weights(block, tmp_path):
    weights = reals(24, 32) * np.repeat(reals(24, 32 // block) > 2, block, 1)
    path = convert(
        lambda x: tf.matmul(x, weights, transpose_b=True),
        tmp_path,
        tf.TensorSpec([2, 32], name="x"),
        optimizations=[tf.lite.Optimize.EXPERIMENTAL_SPARSITY],
    )
    tensors = schema.ModelT.InitFromPackedBuf(path.read_bytes()).subgraphs[0].tensors
    [sparsity] = [tensor.sparsity for tensor in tensors if tensor.sparsity]
    assert len(sparsity.dimMetadata) == 2 + (block > 1)
    x = reals(2, 32)
    [actual] = run(path, tmp_path, {"x": x}).values()
    assert_matches(actual, x @ weights.T)


def test_four_bit_weights(tmp_path):
    m, rng = Model(), np.random.default_rng(0)
    x = m.input(rng.integers(-128, 128, (9, 16), "i1"), None, (0.5, 3))
    weights = m.constant(rng.integers(0, 256, 40, "u1"), (0.25, 0))
    m.graph.tensors[weights].type, m.graph.tensors[weights].shape = schema.TensorType.INT4, [5, 16]
    m.op(
        "FULLY_CONNECTED",
        [x, weights, -1],
        options("FullyConnected"),
        dtype="i1",
        # No result is a tie, which the tuned path may round the other way.
        quantization=(4.1, -1),
    )
    assert_agrees(m.save(tmp_path), [m.feeds], tmp_path)


@pytest.mark.parametrize(("padding", "size"), [(SAME, (8, 18)), (VALID, (9, 18))])
def test_mediapipe_transposed_convolution(padding, size, tmp_path):
    """The reference kernels lack it, so its answer is the builtin's."""
    m = Model()
    x, weights, bias = (
        m.input(reals(1, 4, 6, 2)),
        m.constant(reals(5, 3, 3, 2)),
        m.constant(reals(5)),
    )
    m.op(
        "TRANSPOSE_CONV",
        [i32(1, *size, 5), weights, x, bias],
        window("TransposeConv", padding, (2, 3)),
        name="y",
    )
    expected = run_litert(m.save(tmp_path), m.feeds)["y"]
    [code], [operator] = m.root.operatorCodes, m.graph.operators
    code.builtinCode = code.deprecatedBuiltinCode = schema.BuiltinOperator.CUSTOM
    code.customCode = "Convolution2DTransposeBias"
    operator.inputs, operator.customOptions = [x, weights, bias], i32(padding + 1, 3, 2).view("u1")
    assert_matches(run(m.save(tmp_path), tmp_path, m.feeds)["y"], expected)
