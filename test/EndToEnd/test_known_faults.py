"""Graphs that other converters have got wrong, on every target and against TensorFlow."""

import numpy as np
import pytest
from support import vulkan
from support.tensorflow import check, evaluate, graph, name_outputs, out_nodes, save, tf
from support.tflite import Model, list_operators, run_litert
from support.tools import PATHS, assert_matches, compile_model, export_model, run


def reals(*shape):
    return np.random.default_rng(shape).uniform(-1, 1, shape).astype("f4")


def check_everywhere(graph_def, names, feeds, folder):
    """Returns the exported model."""
    answers = evaluate(graph_def, names, feeds)
    check(graph_def, names, feeds, folder, answers)
    model = save(graph_def, folder)
    compiled = vulkan.compile_model(model, folder, *out_nodes(names))
    for feed, expected in zip(feeds, answers, strict=True):
        actual = run(compiled, folder, feed)
        assert list(actual) == names
        for name in names:
            assert_matches(actual[name], expected[name])
    return export_model(model, folder, *out_nodes(names))


@pytest.mark.parametrize("shape", [(), (8,), (1, 8), (8, 1), (8, 8)], ids=str)
def test_one_constant_on_both_sides_of_a_matmul(shape, tmp_path):
    with graph() as g:
        x, c = tf.placeholder(tf.float32, [8, 8], "x"), tf.constant(reals(*shape) + 2)
        weights, ops = tf.constant(reals(8, 8)), [tf.multiply, tf.add]
        results = [after(before(x, c) @ weights, c) for before in ops for after in ops]
        results += [c * (weights @ (c * x)), c - (c - x) @ weights, (x @ weights + c) * c + c]
        names = name_outputs(results)
    check_everywhere(g.as_graph_def(), names, [{"x": reals(8, 8)}], tmp_path)


@pytest.mark.parametrize("columns", [1, 32])
def test_column_added_to_a_matmul_is_no_bias(columns, tmp_path):
    with graph() as g:
        x, weights = tf.placeholder(tf.float32, [32, 5], "x"), reals(5, columns)
        names = name_outputs([x @ weights + reals(32, 1), (x @ -weights) * reals(32, 1)])
    check_everywhere(g.as_graph_def(), names, [{"x": reals(32, 5)}], tmp_path)


@pytest.mark.parametrize("constant", [False, True])
def test_broadcast_both_ways(constant, tmp_path):
    feed = {"a": reals(1, 1600, 1)} | ({} if constant else {"b": reals(384)})
    with graph() as g:
        a = tf.placeholder(tf.float32, [1, 1600, 1], "a")
        b = tf.constant(reals(384)) if constant else tf.placeholder(tf.float32, [384], "b")
        ops = [tf.add, tf.subtract, tf.multiply, tf.maximum]
        names = name_outputs([op(*pair) for op in ops for pair in ((a, b), (b, a))])
    check_everywhere(g.as_graph_def(), names, [feed], tmp_path)


def test_twelve_outputs_of_one_shape(tmp_path):
    # In no order that sorting by text or by number would give.
    names = [f"out{i}" for i in (10, 2, 7, 0, 11, 1, 9, 4, 3, 8, 6, 5)]
    with graph() as g:
        x = tf.placeholder(tf.float32, [3], "x")
        for i in range(12):
            tf.add(x, float(i), f"out{i}")
    feed = {"x": reals(3)}
    exported = check_everywhere(g.as_graph_def(), names, [feed], tmp_path)
    for outputs in (run_litert(exported, feed), run(exported, tmp_path, feed)):
        assert list(outputs) == names
        for name, array in outputs.items():
            assert_matches(array, feed["x"] + int(name.removeprefix("out")))


@pytest.mark.parametrize("scaled", [False, True])
def test_weight_of_a_hundred_matmuls_is_stored_once(scaled, tmp_path):
    """Folding a different scale into each would make a hundred copies."""
    weights = np.linalg.qr(reals(256, 256))[0]
    with graph() as g:
        y, shared = tf.placeholder(tf.float32, [1, 256], "x"), tf.constant(weights)
        for i in range(100):
            y = (y @ shared) * (1 + i / 1e4) if scaled else y @ shared
        names = name_outputs(y)
    exported = check_everywhere(g.as_graph_def(), names, [{"x": reals(1, 256)}], tmp_path)
    assert exported.stat().st_size < 1.5 * weights.nbytes
    # The rest of a compiled model is code, which larger weights would not grow.
    for flags in (*PATHS.values(), vulkan.TARGET):
        compiled = compile_model(tmp_path / "model.pb", tmp_path, *flags)
        assert compiled.stat().st_size < 5 * weights.nbytes


def test_int8_constant_is_not_blown_up(tmp_path):
    """As floats and tiled eight times, it would take 32 times the bytes."""
    m, stored = Model(), np.random.default_rng(0).integers(-128, 128, (1, 1 << 18), "i1")
    real = m.op("DEQUANTIZE", [m.constant(stored, (0.5, 3))])
    m.op("ADD", [m.op("TILE", [real, np.int32([8, 1])]), m.input(reals(8, 1))])
    path = m.save(tmp_path)
    [expected] = run_litert(path, m.feeds).values()
    exported = export_model(path, tmp_path)
    assert exported.stat().st_size < 1.1 * stored.nbytes
    assert_matches(*run_litert(exported, m.feeds).values(), expected)
    for flags in (*PATHS.values(), vulkan.TARGET):
        compiled = compile_model(path, tmp_path, *flags)
        assert compiled.stat().st_size < 5 * stored.nbytes
        assert_matches(*run(compiled, tmp_path, m.feeds).values(), expected)


def test_int8_constant_of_a_graph_is_not_blown_up(tmp_path):
    stored = np.random.default_rng(0).integers(-128, 128, (1, 1 << 18), "i1")
    with graph() as g:
        tiled = tf.tile(tf.cast(tf.constant(stored), tf.float32), [8, 1])
        names = name_outputs(tiled + tf.placeholder(tf.float32, [8, 1], "x"))
    exported = check_everywhere(g.as_graph_def(), names, [{"x": reals(8, 1)}], tmp_path)
    assert exported.stat().st_size < 5 * stored.nbytes


@pytest.mark.parametrize("select", [tf.where, tf.where_v2], ids=["Select", "SelectV2"])
def test_select_of_a_dynamic_and_a_static_length(select, tmp_path):
    with graph() as g:
        some, five = tf.placeholder(tf.float32, [None], "x"), tf.constant(reals(5) + 3)
        flags = tf.constant([True, False, False, True, False])
        results = [select(flags, some, five), select(flags, five, some)]
        names = name_outputs([*results, select(some > 0, five, -five)])
    # Only the second version broadcasts.
    feeds = [{"x": reals(size)} for size in (5, 1)[: 1 + (select is tf.where_v2)]]
    check_everywhere(g.as_graph_def(), names, feeds, tmp_path)


def normalize(x, is_training):
    """A batch norm as TF1's layer libraries built it, with its updates in line."""
    scale, offset, mean, variance = (
        tf.Variable(reals(4, 3)[i] + 2, use_resource=False) for i in range(4)
    )

    def train():
        y, *moments = tf.nn.fused_batch_norm(x, scale, offset)
        pairs = zip((mean, variance), moments, strict=True)
        with tf.control_dependencies([tf.assign_sub(v, (v - new) * 0.1) for v, new in pairs]):
            return tf.identity(y)

    def infer():
        return tf.nn.fused_batch_norm(x, scale, offset, mean, variance, is_training=False)[0]

    return tf.cond(is_training, train, infer)


@pytest.mark.parametrize("has_default", [False, True])
def test_frozen_batch_norm_with_is_training(has_default, tmp_path):
    image = reals(2, 5, 5, 2)
    with graph(), tf.Session() as session:
        x = tf.placeholder(tf.float32, image.shape, "x")
        if has_default:
            is_training = tf.placeholder_with_default(False, [], "is_training")
        else:
            is_training = tf.placeholder(tf.bool, [], "is_training")
        y = normalize(tf.nn.conv2d(x, reals(3, 3, 2, 3), 1, "SAME"), is_training)
        names = name_outputs(tf.nn.relu(y))
        session.run(tf.global_variables_initializer())
        modes = [{}] if has_default else [{"is_training": np.array(b)} for b in (False, True)]
        feeds = [{"x": image} | mode for mode in modes]
        # TensorFlow itself refuses the frozen graph, whose updates assign to constants.
        answers = [
            {"y0": session.run("y0:0", {f"{k}:0": v for k, v in feed.items()})} for feed in feeds
        ]
        session.run(tf.global_variables_initializer())
        frozen = tf.graph_util.convert_variables_to_constants(session, session.graph_def, names)
    assert "AssignSub" in {node.op for node in frozen.node}
    check(frozen, names, feeds, tmp_path, answers)
    exported = export_model(save(frozen, tmp_path), tmp_path, *out_nodes(names))
    operators = [name for name, _ in list_operators(exported)]
    assert operators == ["CONV_2D"] if has_default else "IF" in operators
