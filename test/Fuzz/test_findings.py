"""What the fuzzers found, each cut down to its cause."""

import numpy as np
from support.tensorflow import check, graph, name_outputs, save, tf
from support.tflite import Model
from support.tools import refusal, save_inputs


def test_two_outputs_of_a_branch_that_is_never_merged(tmp_path):
    with graph() as g:
        x, p = tf.placeholder(tf.float32, [], "x"), tf.placeholder(tf.bool, [], "p")
        _, taken = tf.raw_ops.Switch(data=x, pred=p)
        names = name_outputs([-taken, taken * 3])
    check(g.as_graph_def(), names, [{"x": np.float32(2), "p": np.array(True)}], tmp_path)


def test_infinity_as_an_integer(tmp_path):
    with graph() as g:
        tf.math.is_inf(tf.placeholder(tf.float32, [2]), "y")
    graph_def = g.as_graph_def()
    graph_def.node[0].attr["dtype"].type = tf.int32.as_datatype_enum
    assert "node 'y': it takes floats" in refusal("inspect", save(graph_def, tmp_path))


def test_largest_quantized_value(tmp_path):
    m = Model()
    x = m.input(np.int8([1, 2]), None, (0.5, 0))
    m.op("UNSORTED_SEGMENT_MIN", [x, np.int32([0, 0]), np.int32([1])], name="y")
    assert "node 'y': it can't take quantized values" in refusal("inspect", m.save(tmp_path))


def test_loop_whose_condition_is_no_scalar(tmp_path):
    m = Model()
    boxes, scores = m.input(np.ones((3, 4), "f4")), m.input(np.ones(3, "f4"))
    limits = [np.array(2, "i4"), np.array(0.5, "f4"), np.zeros(0, "f4")]
    m.op("NON_MAX_SUPPRESSION_V4", [boxes, scores, *limits], count=2, name="y")
    assert "node 'y': its condition must be a scalar" in refusal("inspect", m.save(tmp_path))


def test_reshape_that_can_only_fail_behind_a_dynamic_one(tmp_path):
    m = Model()
    x = m.op("RESHAPE", [m.input(np.ones(6, "f4")), m.input(np.int32([2, 3]))])
    m.op("RESHAPE", [x, np.int32([-1, 4])], name="y")
    message = refusal("run", m.save(tmp_path), "--inputs", save_inputs(tmp_path, m.feeds))
    assert message.startswith("error: node 'y': the old and new shapes must have as many")


def test_second_output_of_a_constant(tmp_path):
    with graph() as g:
        tf.add(tf.placeholder(tf.float32, [2]), tf.constant(1.0, name="c"))
    graph_def = g.as_graph_def()
    graph_def.node[-1].input[1] = "c:1"
    assert "output 1 of Const: 1 node, 'c'" in refusal("inspect", save(graph_def, tmp_path))


def test_scales_that_no_longer_fit_their_axis(tmp_path):
    m = Model()
    weights = m.constant(np.ones((2, 3), "i1"), ([0.5, 0.25], [0, 0]))
    m.op("RESHAPE", [weights, np.int32([3, 2])], name="y")
    assert "node 'y': there must be one scale for each" in refusal("inspect", m.save(tmp_path))
