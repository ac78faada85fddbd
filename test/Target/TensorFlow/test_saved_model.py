"""SavedModels from TF1 and TF2, and their checkpoints."""

import numpy as np
import pytest
import tensorflow as tf2
from support.tensorflow import graph, tf
from support.tools import assert_matches, call, refusal, run

rng = np.random.default_rng(0)
X, WEIGHTS = rng.normal(size=(2, 200)).astype("f4"), rng.normal(size=(200, 3)).astype("f4")


def save_v1(folder, resource, tags=(("serve",),)):
    """A trainable model, with a partitioned variable, in a checkpoint of two shards."""
    config = tf.ConfigProto(device_count={"CPU": 2})
    with graph(), tf.Session(config=config) as session:
        x = tf.placeholder(tf.float32, [None, 200])
        parts = tf.fixed_size_partitioner(2)
        with tf.device("/cpu:0"):
            weights = tf.get_variable("w", WEIGHTS.shape, partitioner=parts, use_resource=resource)
        with tf.device("/cpu:1"):
            bias = tf.get_variable("b", [3], use_resource=resource)
        y = tf.matmul(x, weights) + bias
        tf.train.AdamOptimizer().minimize(tf.reduce_sum(y))
        session.run(tf.global_variables_initializer())
        builder = tf.saved_model.Builder(str(folder))
        for i, each in enumerate(tags):
            signature = tf.saved_model.predict_signature_def({"in": x}, {"out": y * (i + 1)})
            keys = {"signature_def_map": {"predict": signature}, "strip_default_attrs": True}
            if i == 0:
                builder.add_meta_graph_and_variables(session, list(each), **keys)
            else:
                builder.add_meta_graph(list(each), **keys)
        builder.save()
        return session.run(y, {x: X})


@pytest.mark.parametrize("resource", [False, True])
def test_v1(resource, tmp_path):
    expected = save_v1(tmp_path / "m", resource)
    assert len(list((tmp_path / "m/variables").glob("*.data-*"))) == 2
    for path in (tmp_path / "m", tmp_path / "m/saved_model.pb"):
        assert_matches(run(path, tmp_path, {"in": X})["out"], expected)
    assert '"tf.MatMul"' in call("xla-translate", "--savedmodel-to-mlir", tmp_path / "m").stdout


def test_tags(tmp_path):
    model = tmp_path / "m"
    expected = save_v1(model, True, [("train",), ("serve",), ("serve", "gpu")])
    assert_matches(run(model, tmp_path, {"in": X})["out"], expected * 2)
    assert_matches(run(model, tmp_path, {"in": X}, "--tags", "gpu,serve")["out"], expected * 3)
    assert "one of 'train', 'serve', 'serve,gpu'" in refusal("inspect", model, "--tags", "tpu")


@pytest.mark.parametrize(
    ("pattern", "damage", "message"),
    [
        ("*.data-*", lambda data: bytes(byte ^ 1 for byte in data), "checksum does not match"),
        ("*.data-*", lambda data: data[:5], "cut short"),
        ("*.data-*", None, "can't be read"),
        ("*.index", lambda data: data[:20] + b"x" + data[21:], "variables.index"),
        ("*.index", lambda data: data[:-9], "variables.index"),
        ("*.index", None, "variables.index"),
    ],
)
def test_damaged_checkpoint(pattern, damage, message, tmp_path):
    save_v1(tmp_path / "m", True)
    for path in (tmp_path / "m/variables").glob(pattern):
        path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    assert message in refusal("inspect", tmp_path / "m")


class Module(tf2.Module):
    def __init__(self):
        # Names are no guide to the checkpoint.
        self.weights, self.offset = (
            tf2.Variable(WEIGHTS, name="v"),
            tf2.Variable([1.0, 2, 3], name="v"),
        )
        self.calls = tf2.Variable(0)

    @tf2.function
    def project(self, x):
        return x @ self.weights

    @tf2.function(input_signature=[tf2.TensorSpec([None, 200]), tf2.TensorSpec([], "int32")])
    def serve(self, x, steps):
        y = self.project(x)
        for i in tf2.range(steps):
            y = y + self.offset if i % 2 == 0 else y * 0.5
        values, indices = tf2.math.top_k(y, 2)
        return {"values": values, "indices": indices}

    @tf2.function(input_signature=[tf2.TensorSpec([None, 200])])
    def other(self, x):
        return {"y": -self.project(x)}

    @tf2.function(input_signature=[])
    def count(self):
        return {"calls": self.calls.assign_add(1)}


def test_v2(tmp_path):
    module, model = Module(), tmp_path / "m"
    signatures = {"serving_default": module.serve, "other": module.other, "count": module.count}
    tf2.saved_model.save(module, str(model), signatures)
    outputs = run(model, tmp_path, {"x": X, "steps": np.array(3, "i4")})
    for key, expected in module.serve(X, 3).items():
        assert_matches(outputs[key], expected.numpy())
    assert_matches(run(model, tmp_path, {"x": X}, "--signature", "other")["y"], -X @ WEIGHTS)
    assert "one of 'count', 'other', 'serving_default'" in refusal(
        "inspect", model, "--signature", "x"
    )
    assert "AssignAddVariableOp, which changes state" in refusal(
        "inspect", model, "--signature", "count"
    )
