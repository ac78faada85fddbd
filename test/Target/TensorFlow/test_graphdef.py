"""GraphDefs as users bring them."""

import json
import random

import numpy as np
import pytest
from google.protobuf import text_format
from support.tensorflow import check, graph, name_outputs, out_nodes, save, tf
from support.tools import assert_matches, call, refusal, run, xlakit

X = np.float32([[1, -2, 3], [0.5, 0, -1]])
WEIGHTS = np.arange(300, dtype="f4").reshape(3, 100) / 100
EXPECTED = np.maximum(X @ WEIGHTS, 0)


def layer(shape=(None, 3)):
    with graph() as g:
        x = tf.placeholder(tf.float32, shape, "x")
        tf.nn.relu(tf.matmul(x, WEIGHTS, name="scope/product"), "y")
    return g.as_graph_def()


@pytest.mark.parametrize(
    ("name", "encode"),
    [
        ("model.pbtxt", lambda g: text_format.MessageToBytes(g)),
        (
            "windows.txt",
            lambda g: b"\xef\xbb\xbf" + text_format.MessageToBytes(g).replace(b"\n", b"\r\n"),
        ),
        ("saved_model.pb", lambda g: g.SerializeToString()),
    ],
)
def test_forms(name, encode, tmp_path):
    (tmp_path / name).write_bytes(encode(layer()))
    for path in [tmp_path / name] + [tmp_path] * (name == "saved_model.pb"):
        assert_matches(run(path, tmp_path, {"x": X})["y"], EXPECTED)


def test_mistake_in_text_has_its_line(tmp_path):
    (tmp_path / "m.pbtxt").write_text('node {\n  name: "x"\n  op: Placeholder\n}')
    assert "line 3" in refusal("inspect", tmp_path / "m.pbtxt")


def test_outputs_are_inferred_around_savers_and_parsers(tmp_path):
    with graph() as g:
        x = tf.placeholder(tf.float32, [3], "x")
        tf.identity(tf.cond(x[0] > 0, lambda: x, lambda: -x), "prediction")
        tf.train.Saver([tf.Variable(1.0)])
        tf.io.parse_example(
            tf.placeholder(tf.string, [None]), {"a": tf.io.FixedLenFeature([], "float")}
        )
        tf.summary.scalar("first", x[0])
    done = xlakit("inspect", save(g.as_graph_def(), tmp_path), "--json", "--show-unconsumed-nodes")
    assert "the outputs are 'prediction'\n" in done.stderr
    assert "save/SaveV2" in done.stderr
    [signature] = json.loads(done.stdout)["signatures"]
    assert signature["name"] == "serving_default"
    assert [port["name"] for port in signature["inputs"]] == ["x"]


def test_cut_and_names(tmp_path):
    model = save(layer(), tmp_path)
    flags = ["--input-shape", "scope/product:0=?,3", "--out-node", "y:0"]
    assert_matches(run(model, tmp_path, {"scope/product": X}, *flags)["y"], np.maximum(X, 0))
    assert "did you mean 'scope/product'" in refusal("inspect", model, "--out-node", "product")


def test_unknown_rank(tmp_path):
    model = save(layer(shape=None), tmp_path)
    assert "'x': the model does not give this input's shape" in refusal("inspect", model)
    assert_matches(run(model, tmp_path, {"data": X})["y"], EXPECTED)


def test_unsupported_ops_are_listed_at_once(tmp_path):
    with graph() as g:
        x = tf.placeholder(tf.float32, [3, 3], "x")
        y = tf.linalg.inv(tf.linalg.inv(x, name="first"))
        y = tf.cond(x[0, 0] > 0, lambda: tf.lgamma(y, "inner"), lambda: x)
        names = name_outputs(tf.cond(tf.constant(False), lambda: tf.digamma(y), lambda: y))
    message = refusal("inspect", save(g.as_graph_def(), tmp_path), *out_nodes(names))
    assert "MatrixInverse: 2 nodes, such as 'first'" in message
    assert "Lgamma: 1 node, 'cond/inner'" in message
    assert "Digamma" not in message


def test_constants_in_each_encoding(tmp_path):
    with graph() as g:
        x = tf.placeholder(tf.bool, [], "x")
        types = ("f2", "f4", "f8", "i1", "u1", "i2", "i4", "i8", "u4", "u8", "?")
        constants = [tf.constant([0, 1], np.dtype(dtype), shape=[2, 70]) for dtype in types[:-1]]
        constants += [tf.constant(np.ones((), dtype)) for dtype in types]
        names = name_outputs([*constants, tf.zeros([0, 3]), x])
    check(g.as_graph_def(), names, [{"x": np.array(True)}], tmp_path)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda nodes: nodes[-1].input.append("^nowhere"), "'^nowhere' is not in the graph"),
        (lambda nodes: nodes[-2].input.append("^y"), "depends on itself"),
        (lambda nodes: nodes[-1].input.append("x"), "Relu can't have 2 inputs"),
        (
            lambda nodes: nodes[1].attr["value"].tensor.tensor_shape.dim.add(size=1 << 40),
            "too large",
        ),
    ],
)
def test_invalid_graphs(damage, message, tmp_path):
    graph_def = layer()
    damage(graph_def.node)
    assert message in refusal("inspect", save(graph_def, tmp_path), "--out-node", "y")


def test_bit_flips_never_crash(tmp_path):
    with graph() as g:
        x = tf.placeholder(tf.float32, [None, 2], "x")
        name_outputs(tf.map_fn(lambda row: tf.cond(row[0] > 0, lambda: row, lambda: -row), x))
    whole, generator = g.as_graph_def().SerializeToString(), random.Random(0)
    statuses = set()
    for _ in range(100):
        damaged = bytearray(whole)
        damaged[generator.randrange(len(whole))] ^= 1 << generator.randrange(8)
        (tmp_path / "m.pb").write_bytes(damaged)
        statuses.add(
            xlakit("inspect", tmp_path / "m.pb", "--out-node", "y0", status=None).returncode
        )
    assert statuses == {0, 1}


def test_each_stage_round_trips(tmp_path):
    with graph() as g:
        x = tf.placeholder(tf.float32, [None, 3], "x")
        y = tf.map_fn(lambda row: tf.cond(row[1] < 0, lambda: row, lambda: -row), x)
        name_outputs(tf.matmul(y, WEIGHTS))
    text = call("xla-translate", "--graphdef-to-mlir", save(g.as_graph_def(), tmp_path)).stdout
    bytecode = tmp_path / "stage.mlirbc"
    for stage in (
        "tf-prune",
        "tf-structure",
        "tf-inline-functions",
        "tf-to-graph",
        "refine-shapes",
    ):
        call("xla-opt", "--emit-bytecode", "-o", bytecode, input=text)
        assert call("xla-opt", bytecode).stdout == call("xla-opt", input=text).stdout
        assert_matches(
            run(bytecode, tmp_path, {"x": X})["y0"], (X * np.float32([[1], [-1]])) @ WEIGHTS
        )
        text = call("xla-opt", f"--{stage}", "--mlir-print-debuginfo", input=text).stdout
    assert "tf." not in text
