"""Builds TensorFlow graphs, and compares xlakit's outputs with TensorFlow's."""

import contextlib
import os
import re

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# oneDNN replaces the quantized kernels by ones with other rounding.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")

import pytest
import tensorflow.compat.v1 as tf
from ai_edge_litert.interpreter import Interpreter
from tensorflow.python.framework import op_def_registry

from support.runtimes import run_in_others
from support.tools import (
    PATHS,
    ROOT,
    assert_matches,
    compile_model,
    refusal,
    run,
    save_inputs,
    xlakit,
)


@contextlib.contextmanager
def graph(v2=False):
    """A new default graph, with v1 or v2 control flow."""
    (tf.enable_control_flow_v2 if v2 else tf.disable_control_flow_v2)()
    try:
        with tf.Graph().as_default() as new:
            yield new
    finally:
        tf.enable_control_flow_v2()


def find_ops_with_rules():
    known = set()
    for path in (ROOT / "lib/Conversion/TFToGraph").glob("*Rules.cpp"):
        for text in re.findall(r'(?:set\.add\(|\{)\s*((?:"[\w ]+"\s*)+),', path.read_text()):
            known.update(re.findall(r"\w+", text))
    return {name for name in known if op_def_registry.get(name)}


def name_outputs(tensors):
    """Returns the names of new nodes that give `tensors`."""
    return [tf.identity(x, f"y{i}").op.name for i, x in enumerate(tf.nest.flatten(tensors))]


def save(graph_def, folder):
    path = folder / "model.pb"
    path.write_bytes(graph_def.SerializeToString())
    return path


def out_nodes(names):
    return [word for name in names for word in ("--out-node", name)]


def evaluate(graph_def, names, feeds, inline=False):
    """Returns TensorFlow's outputs for each feed, with no rewrite by Grappler."""
    config = tf.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.do_function_inlining = inline
    with tf.Graph().as_default(), tf.Session(config=config) as session:
        tf.import_graph_def(graph_def, name="")
        fetches = {name: f"{name}:0" for name in names}
        return [session.run(fetches, {f"{k}:0": v for k, v in feed.items()}) for feed in feeds]


def is_export_refusal(message):
    return "have no builtin form" in message or "would be wrong for some inputs" in message


def check_export(model, names, feeds, answers, tolerance):
    """docs/tensorflow-ops.md pins which ops may be refused."""
    exported = model.with_suffix(".tflite")
    flags = ["--narrow-float64", *out_nodes(names)]
    done = xlakit("convert", model, "-o", exported, *flags, status=None)
    if done.returncode:
        assert is_export_refusal(done.stderr)
        return
    for feed, expected in zip(feeds, answers, strict=True):
        runner = Interpreter(str(exported)).get_signature_runner("serving_default")
        actual = runner(**{name: narrow(feed[name]) for name in runner.get_input_details()})
        narrowed = {name: narrow(array) for name, array in feed.items()}
        has_empty_output = any(array.size == 0 for array in actual.values())
        for outputs in (actual, *run_in_others(exported, narrowed, has_empty_output)):
            for name in names:
                assert_matches(outputs[name], narrow(expected[name]), tolerance)


def narrow(array):
    return array.astype("f4") if array.dtype == "f8" else array


def check(graph_def, names, feeds, folder, answers=None, tolerance=1e-5):
    """Compiles the graph once for each path, exports it, and runs each on every feed."""
    answers = answers or evaluate(graph_def, names, feeds)
    for flags in PATHS.values():
        compiled = compile_model(save(graph_def, folder), folder, *flags, *out_nodes(names))
        for feed, expected in zip(feeds, answers, strict=True):
            actual = run(compiled, folder, feed)
            assert list(actual) == names
            for name in names:
                assert_matches(actual[name], expected[name], tolerance)
    check_export(save(graph_def, folder), names, feeds, answers, tolerance)


def check_failure(graph_def, names, feed, folder, message):
    """TensorFlow fails on this feed, and so must xlakit, with `message`."""
    with pytest.raises(tf.errors.OpError):
        evaluate(graph_def, names, [feed])
    model = save(graph_def, folder)
    error = refusal("run", model, *out_nodes(names), "-i", save_inputs(folder, feed))
    assert message in error, error
