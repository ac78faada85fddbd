"""Checks, updates and random draws happen as in TensorFlow, or the model is refused."""

import numpy as np
import pytest
import tensorflow as tf2
from ai_edge_litert.interpreter import Interpreter
from support import vulkan
from support.tensorflow import (
    check,
    check_failure,
    evaluate,
    graph,
    name_outputs,
    out_nodes,
    save,
    tf,
)
from support.tools import PATHS, compile_model, export_model, refusal, run
from tensorflow.python.framework.function import Defun

raw = tf.raw_ops
GOOD = {"x": np.float32([1, 2])}


def after(effect, x):
    with tf.control_dependencies([effect]):
        return x + 1


def dangling_assert(x):
    @Defun(tf.float32)
    def old_function(y):
        raw.Assert(condition=y[0] > 0, data=["not positive"])
        return y + 1

    return old_function(x)


def assert_before_a_merge(x):
    """A Merge runs even if its control input is dead."""
    taken = raw.Switch(data=x, pred=x[0] < 0)[1]
    with tf.control_dependencies([raw.Assert(condition=taken[0] > -5, data=["too low"])]):
        return raw.Merge(inputs=[x])[0]


@pytest.mark.parametrize(
    ("build", "bad", "message"),
    [
        (lambda x: tf.check_numerics(x, "logits"), [1, np.nan], "logits: the tensor has a NaN"),
        (lambda x: after(raw.CheckNumericsV2(tensor=x, message=""), x), [-np.inf], "an infinity"),
        (lambda x: after(tf.ensure_shape(x[None], [None, 2]), x), [1], "the shape [?, 2]"),
        (dangling_assert, [-1], "not positive"),
        (assert_before_a_merge, [-9], "too low"),
        (lambda x: tf.math.segment_sum(x, tf.cast(x, tf.int32)), [1, 0, 1], "must be sorted"),
        (lambda x: tf.sparse.segment_mean(x, [0, 1], tf.cast(x, tf.int32)), [2, 1], "be sorted"),
        (lambda x: tf.math.invert_permutation(tf.cast(x, tf.int32) - 1), [1, 1], "permutation"),
    ],
)
def test_checks(build, bad, message, tmp_path):
    with graph() as g:
        names = name_outputs(build(tf.placeholder(tf.float32, [None], "x")))
    check(g.as_graph_def(), names, [GOOD], tmp_path)
    check_failure(g.as_graph_def(), names, {"x": np.float32(bad)}, tmp_path, message)


@pytest.mark.parametrize(
    "effect",
    [
        lambda x: raw.CountUpTo(ref=tf.Variable(0, use_resource=False), limit=3),
        lambda x: raw.WriteFile(filename="log", contents="text"),
        lambda x: tf.py_func(print, [x], []),
        lambda x: tf.FIFOQueue(1, [tf.float32]).enqueue(x),
    ],
)
def test_effect_on_a_control_edge_is_refused(effect, tmp_path):
    with graph() as g:
        x = tf.placeholder(tf.float32, [2], "x")
        names = name_outputs(after(effect(x), x))
    model = save(g.as_graph_def(), tmp_path)
    assert "which changes state" in refusal("inspect", model, *out_nodes(names))


def test_logging_is_left_out(tmp_path):
    with graph() as g:
        x = tf.placeholder(tf.float32, [None], "x")
        options = {"writer": raw.SummaryWriter(), "step": 0, "tag": "first", "value": x[0]}
        logs = [raw.WriteScalarSummary(**options), tf.print(tf.ensure_shape(tf.as_string(x), [2]))]
        names = name_outputs(after(tf.group(logs), x))
    check(g.as_graph_def(), names, [GOOD], tmp_path, [{"y0": GOOD["x"] + 1}])


def test_frozen_variable_is_not_read_after_its_update(tmp_path):
    with graph() as g:
        x = tf.placeholder(tf.float32, [2], "x")
        total = tf.Variable([1.0, 1.0], use_resource=False, name="total")
        with tf.control_dependencies([total.assign_add(x)]):
            names = name_outputs([x * total, x * total.read_value()])
    graph_def = g.as_graph_def()
    nodes = {node.name: node for node in graph_def.node}
    frozen = tf.NodeDef(name="total", op="Const", attr=nodes["total/initial_value"].attr)
    nodes["total"].CopyFrom(frozen)
    model = save(graph_def, tmp_path)
    assert run(model, tmp_path, GOOD, "--out-node", names[0])[names[0]].tolist() == [1, 2]
    assert "frozen variable after its update" in refusal("inspect", model, "--out-node", names[1])


def draw_everywhere(n, **seeds):
    """Draws in two nodes, in two calls of a function, on each trip of a loop and in a branch."""

    def draw(shape=(7,), dtype=tf.float32):
        return raw.RandomUniform(shape=shape, dtype=dtype, **seeds)

    def body(i, rows):
        return i + 1, tf.concat([rows, draw()], 0)

    function, shapes = tf2.function(lambda: draw()), [tf.TensorShape([]), tf.TensorShape([None])]
    trips = tf.while_loop(lambda i, _: i < n, body, [0, draw()], shapes, parallel_iterations=1)[1]
    return [draw([n, 301]), function(), function(), trips, tf.cond(n > 0, draw, lambda: -draw())]


def run_thrice(graph_def, names, feed, folder):
    """Yields the results of the third call, on each target."""
    model, flags = save(graph_def, folder), out_nodes(names)
    for path in (*PATHS.values(), vulkan.TARGET):
        yield run(compile_model(model, folder, *path, *flags), folder, feed, "--repeat", 3)
    runner = Interpreter(str(export_model(model, folder, *flags))).get_signature_runner()
    yield [runner(**feed) for _ in range(3)][-1]


def test_seeded_draws_are_those_of_tensorflow(tmp_path):
    feed = {"n": np.array(3, "i4")}
    with graph() as g:
        results = draw_everywhere(tf.placeholder(tf.int32, [], "n"), seed=-(1 << 40), seed2=3 << 33)
        for dtype in (tf.float16, tf.bfloat16):
            results.append(tf.cast(raw.RandomUniform(shape=[5], dtype=dtype, seed=1), tf.float32))
        names = name_outputs(results)
    # A default session inlines calls. Otherwise a race decides whether two share a generator.
    expected = evaluate(g.as_graph_def(), names, [feed] * 3, inline=True)[-1]
    for actual in run_thrice(g.as_graph_def(), names, feed, tmp_path):
        for name in names:
            np.testing.assert_array_equal(actual[name], expected[name], name, strict=True)


def test_counter_carries_into_its_second_word(tmp_path):
    """Each result moves the counter by 256, so the 17th call here starts beyond 2^32."""
    with graph() as g:
        names = name_outputs(raw.RandomUniform(shape=[(1 << 20) + 1], dtype=tf.float64, seed2=5))
    expected = evaluate(g.as_graph_def(), names, [{}] * 17)[-1]
    actual = run(save(g.as_graph_def(), tmp_path), tmp_path, {}, "--repeat", 17)
    np.testing.assert_array_equal(actual["y0"], expected["y0"], strict=True)


def test_unseeded_draws_never_repeat(tmp_path):
    with graph() as g:
        names = name_outputs(draw_everywhere(tf.placeholder(tf.int32, [], "n")))
    compiled = compile_model(save(g.as_graph_def(), tmp_path), tmp_path, *out_nodes(names))
    calls = [run(compiled, tmp_path, {"n": np.array(2, "i4")}, "--repeat", k) for k in (1, 2)]
    values = np.concatenate([x.ravel() for call in calls for x in call.values()])
    assert len(np.unique(values)) == len(values)
    assert np.histogram(values, 4, (0, 1))[0].min() > len(values) / 5


def test_one_draw_is_not_made_twice(tmp_path):
    drawn = []

    def condition(total):
        drawn.append(tf.random.uniform([]))
        return total + drawn[0] < 9

    with graph() as g:
        x = tf.placeholder(tf.float32, [], "x")
        names = name_outputs(tf.while_loop(condition, lambda total: total + drawn[0], [x]))
    message = refusal("inspect", save(g.as_graph_def(), tmp_path), *out_nodes(names))
    assert "a loop's condition and its body" in message
