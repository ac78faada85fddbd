"""SavedModels from TF1 and TF2, and their checkpoints."""

import numpy as np
import pytest
import tensorflow as tf2
from ai_edge_litert.interpreter import Interpreter
from support.tensorflow import graph, tf
from support.tools import assert_matches, call, export_model, refusal, run, save_inputs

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


def save_with_main_op(folder, build, key="saved_model_main_op"):
    """`build` takes the input, and returns the output and the main op. Returns the output for X."""
    with graph(), tf.Session() as session:
        x = tf.placeholder(tf.float32, X.shape)
        y, main_op = build(x)
        session.run(tf.global_variables_initializer())
        builder = tf.saved_model.Builder(str(folder))
        signatures = {"predict": tf.saved_model.predict_signature_def({"x": x}, {"out": y})}
        if key == "__saved_model_init_op":
            signatures[key] = tf.saved_model.build_signature_def()
            signatures[key].outputs[key].name = main_op.name
        else:
            tf.add_to_collection(key, main_op)
        builder._validate_signature_def_map = lambda _: None
        builder.add_meta_graph_and_variables(session, ["serve"], signatures)
        builder.save()
    with graph(), tf.Session() as session:
        tf.saved_model.load(session, ["serve"], str(folder))
        return session.run(y.name, {x.name: X})


@pytest.mark.parametrize(
    ("resource", "key"),
    [(True, "saved_model_main_op"), (False, "legacy_init_op"), (True, "__saved_model_init_op")],
)
def test_main_op_runs(resource, key, tmp_path):
    def build(x):
        a, b = (tf.Variable(value, use_resource=resource) for value in (2.0, 3.0))
        local = tf.Variable(7.0, use_resource=resource, collections=[tf.GraphKeys.LOCAL_VARIABLES])
        keys = tf.lookup.KeyValueTensorInitializer(["a"], [1])
        tf.lookup.StaticHashTable(keys, -1)
        with tf.control_dependencies([a.assign(b.read_value() * 2)]):
            second = b.assign_add(a.read_value() + 5)
        with tf.control_dependencies([second]):
            last = a.assign_sub(0.5)
        main_op = tf.group(last, tf.local_variables_initializer(), tf.tables_initializer())
        return x * a + b * local, main_op

    expected = save_with_main_op(tmp_path / "m", build, key)
    assert_matches(expected, X * 5.5 + 98)
    assert_matches(run(tmp_path / "m", tmp_path, {"x": X})["out"], expected)


@pytest.mark.parametrize(
    ("change", "op"),
    [
        (lambda v: tf.scatter_add(v, [0], [1.0]), "ResourceScatterAdd"),
        (lambda v: v.assign(tf.random.uniform([1])), "RandomUniform"),
        (lambda v: tf2.function(lambda: v.assign([4.0]))(), "StatefulPartitionedCall"),
        (lambda v: tf.cond(v[0] > 0, lambda: v.assign([4.0]), lambda: v), "AssignVariableOp"),
    ],
)
def test_main_op_that_is_not_followed(change, op, tmp_path):
    def build(x):
        changed, kept = (tf.Variable([value], use_resource=True) for value in (2.0, 3.0))
        return tf.multiply(x, kept, "early") * changed, tf.group(change(changed))

    save_with_main_op(tmp_path / "m", build)
    assert f"{op} in the main op" in refusal("inspect", tmp_path / "m")
    assert_matches(run(tmp_path / "m", tmp_path, {"x": X}, "--out-node", "early")["early"], X * 3)


@tf2.function
def assert_in_function(weight):
    tf2.Assert(weight > 0, ["bad weight", weight])
    return weight


@pytest.mark.parametrize(
    "check",
    [
        lambda v: tf.Assert(v > 0, ["bad weight", v]),
        lambda v: assert_in_function(v.read_value()),
        lambda v: tf.check_numerics(tf.sqrt(v), "bad weight"),
    ],
)
def test_main_op_checks(check, tmp_path):
    def build(x, weight):
        v = tf.Variable(weight, use_resource=True)
        never = tf.cond(v > 9, lambda: tf.group(tf.Assert(False, ["not reached"])), tf.no_op)
        text = tf.Assert(tf.not_equal(tf.as_string(v), ""), ["strings are left out"])
        return x * v, tf.group(check(v), never, text)

    expected = save_with_main_op(tmp_path / "good", lambda x: build(x, 2.0))
    assert_matches(run(tmp_path / "good", tmp_path, {"x": X})["out"], expected)
    with pytest.raises(tf.errors.InvalidArgumentError, match="bad weight"):
        save_with_main_op(tmp_path / "bad", lambda x: build(x, -2.0))
    assert "bad weight" in refusal("run", tmp_path / "bad", "-i", save_inputs(tmp_path, {"x": X}))


def test_v1_model_saved_again(tmp_path):
    """The main op becomes a function that takes every variable, and assigns only to one."""

    def build(x):
        y = x * tf.Variable(2.0, use_resource=True)
        tf.Variable(7.0, use_resource=True, collections=[tf.GraphKeys.LOCAL_VARIABLES])
        return y, tf.group(tf.local_variables_initializer())

    expected = save_with_main_op(tmp_path / "old", build)
    loaded = tf2.saved_model.load(str(tmp_path / "old"))
    tf2.saved_model.save(loaded, str(tmp_path / "m"), loaded.signatures["predict"])
    assert_matches(run(tmp_path / "m", tmp_path, {"x": X})["out"], expected)


def test_containers_tell_variables_apart(tmp_path):
    def build(x):
        variables = []
        for container, value in [("first", 2.0), ("second", 3.0)]:
            with tf.container(container):
                variables.append(tf.Variable(value, use_resource=True))
            shared = tf.AttrValue(s=b"weight")
            variables[-1].handle.op._set_attr("shared_name", shared)
        return x * variables[0] + variables[1], tf.no_op()

    expected = save_with_main_op(tmp_path / "m", build)
    assert_matches(run(tmp_path / "m", tmp_path, {"x": X})["out"], expected)


def test_detection_stand_in(tmp_path):
    """The oracle is LiteRT, on what TensorFlow's own converter makes of the model."""
    options = {"max_detections": 3, "max_classes_per_detection": 1, "num_classes": 2}
    options |= {"nms_score_threshold": 0.1, "nms_iou_threshold": 0.5, "use_regular_nms": False}
    options |= dict.fromkeys(["y_scale", "x_scale", "h_scale", "w_scale"], 10.0)
    mark = 'name: "TFLite_Detection_PostProcess"' + "".join(
        f' attr {{ key: "{key}" value {{ {type(value).__name__[0]}: {value} }} }}'
        for key, value in options.items()
    )

    @tf2.function(experimental_implements=mark)
    def stand_in(boxes, scores, anchors):
        return [tf2.constant(0.0) for _ in range(4)]

    anchors = rng.uniform(0.2, 0.8, (9, 4)).astype("f4")
    feed = {"boxes": rng.normal(size=(1, 9, 4)).astype("f4"), "scores": rng.random((1, 9, 3), "f4")}
    module, model = tf2.Module(), str(tmp_path / "m")

    @tf2.function(input_signature=[tf2.TensorSpec(x.shape) for x in feed.values()])
    def serve(boxes, scores):
        return dict(zip("abcd", stand_in(boxes, scores, tf2.constant(anchors)), strict=True))

    tf2.saved_model.save(module, model, serve)
    theirs = Interpreter(model_content=tf2.lite.TFLiteConverter.from_saved_model(model).convert())
    expected = theirs.get_signature_runner()(**feed)
    assert expected["d"] == 3
    exported = Interpreter(str(export_model(model, tmp_path))).get_signature_runner()(**feed)
    for actual in (exported, run(model, tmp_path, feed)):
        for key, value in expected.items():
            assert_matches(actual[key], value)
