"""Writes one network in each of TensorFlow's formats, with and without a wrong weight."""

import sys
from pathlib import Path

import numpy as np
import tensorflow as tf

v1 = tf.compat.v1
WEIGHTS = np.random.default_rng(0).normal(size=(3, 4, 4)).astype("f4")


def network(x, weights):
    for name, matrix in zip(["first", "second", "third"], weights, strict=True):
        x = tf.tanh(tf.matmul(x, matrix, name=name), name=f"{name}_tanh")
    _, x = tf.while_loop(lambda i, x: i < 3, lambda i, x: (i + 1, x * x), [tf.constant(0), x])
    return tf.negative(x, name="y")


def write_v1(folder, weights):
    with tf.Graph().as_default() as graph:
        network(v1.placeholder("float32", [None, 4], "x"), weights)
        (folder / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder("float32", [None, 4])
        y = network(x, [v1.Variable(matrix) for matrix in weights])
        session.run(v1.global_variables_initializer())
        v1.saved_model.simple_save(session, str(folder / "v1"), {"x": x}, {"out": y})


def write_v2(folder, weights):
    module = tf.Module()
    module.weights = [tf.Variable(matrix) for matrix in weights]
    inner = tf.function(lambda x: network(x, module.weights))
    serve = tf.function(lambda x: {"out": inner(x)}, input_signature=[tf.TensorSpec([None, 4])])
    tf.saved_model.save(module, str(folder / "v2"), serve)


for name, change in {"good": 0, "bad": 0.5}.items():
    weights = WEIGHTS.copy()
    weights[1, 2, 3] += change
    folder = Path(sys.argv[1], name)
    folder.mkdir()
    v1.disable_control_flow_v2()
    write_v1(folder, weights)
    v1.enable_control_flow_v2()
    write_v2(folder, weights)
