"""Times TensorFlow graphs: how import and loops scale, and a decoder beside TensorFlow."""

import argparse
import functools
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import harness
import numpy as np
import tensorflow.compat.v1 as tf


def make_chain(nodes: int) -> Any:
    """One long chain of a v1 loop, a v1 cond and some arithmetic, over and over."""
    with tf.Graph().as_default() as graph:
        x = tf.placeholder(tf.float32, [None, 4], "x")
        y = tf.while_loop(lambda i, _: i < 3, lambda i, h: (i + 1, tf.tanh(h)), [0, x])[1]
        y = tf.cond(tf.reduce_sum(y) > 0, lambda: y * 0.5, lambda: tf.nn.relu(y) + 1)
        tf.identity(tf.sin(y) - y, "y")
    head, *link = graph.as_graph_def().node
    chain = tf.GraphDef(node=[head], versions=graph.graph_def_versions)
    count = nodes // len(link)
    for k in range(count):
        for source in link:
            node = chain.node.add()
            node.CopyFrom(source)
            node.name = f"{k}/{node.name}"
            for i, name in enumerate(node.input):
                if name != "x":
                    node.input[i] = "^" * name.startswith("^") + f"{k}/{name.lstrip('^')}"
                elif k:
                    node.input[i] = f"{k - 1}/y"
            if node.op == "Enter":
                node.attr["frame_name"].s += b"%d" % k
    chain.node.add(name="y", op="Identity", input=[f"{count - 1}/y"])
    return chain


def time_import(folder: Path) -> Iterator[str]:
    runners = []
    for nodes in (10_000, 100_000):
        path = folder / f"{nodes}.pb"
        path.write_bytes(make_chain(nodes).SerializeToString())
        command = [
            str(harness.BUILD / "bin/xlakit"),
            "inspect",
            str(path),
            "--target=none",
            "--out-node",
            "y",
        ]
        runners.append(functools.partial(subprocess.run, command, check=True, capture_output=True))
    small, large = harness.time_interleaved(runners, rounds=3, least=1)
    yield describe("Import and functionalize, 100,000 nodes over 10,000", large, small)


def time_array_loop(folder: Path) -> Iterator[str]:
    with tf.Graph().as_default() as graph:
        steps, x = tf.placeholder(tf.int32, [], "steps"), tf.placeholder(tf.float32, [64], "x")

        def body(i: Any, state: Any, array: Any) -> tuple[Any, Any, Any]:
            return i + 1, tf.tanh(state + x), array.write(i, state)

        array = tf.TensorArray(tf.float32, 0, dynamic_size=True)
        tf.identity(tf.while_loop(lambda i, *_: i < steps, body, [0, x, array])[2].stack(), "y")
    model, compiled = folder / "array.pb", folder / "array.so"
    model.write_bytes(graph.as_graph_def().SerializeToString())
    harness.compile_model(model, compiled, "--out-node", "y")
    programs, row = [], np.linspace(-1, 1, 64, dtype=np.float32)
    with tf.Session(graph=graph) as session:
        for count in (1_000, 10_000, 100_000):
            programs.append(
                harness.Program(compiled, [np.array(count, np.int32), row], 1, threads=1)
            )
            programs[-1]()
            harness.require_agreement(
                programs[-1].get_output(0), session.run("y:0", {steps: count, x: row})
            )
    short, long, longest = harness.time_interleaved(programs, rounds=10)
    yield describe("A loop that writes a TensorArray, 10,000 steps over 1,000", long, short)
    yield describe("The same, 100,000 steps over 10,000", longest, long)


def time_saved_model(model: Path, inputs: list[Path], folder: Path) -> Iterator[str]:
    harness.compile_model(model, folder / "model.so")
    config = tf.ConfigProto(intra_op_parallelism_threads=1, inter_op_parallelism_threads=-1)
    with tf.Graph().as_default(), tf.Session(config=config) as session:
        signature = tf.saved_model.load(session, ["serve"], str(model)).signature_def[
            "serving_default"
        ]
        feeds, fetches = (
            [ports[key].name for key in sorted(ports)]
            for ports in (signature.inputs, signature.outputs)
        )
        call = session.make_callable(fetches, feeds)
        for path in inputs:
            arrays = [np.load(path)[key] for key in sorted(signature.inputs)]
            program = harness.Program(folder / "model.so", arrays, len(fetches), threads=1)
            program()
            for i, expected in enumerate(call(*arrays)):
                harness.require_agreement(program.get_output(i), expected)
            ours, theirs = harness.time_interleaved(
                [program, functools.partial(call, *arrays)], rounds=10
            )
            yield describe(
                f"{model.parent.name}, {path.stem}: TensorFlow over xlakit", theirs, ours
            )


def describe(what: str, a: list[float], b: list[float]) -> str:
    ratio = harness.describe([x / y for x, y in zip(a, b, strict=True)], 1)
    return f"| {what} | {statistics.median(a):.2f} | {statistics.median(b):.2f} | {ratio} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "model", nargs="?", type=Path, help="a SavedModel to time beside TensorFlow"
    )
    parser.add_argument("inputs", nargs="*", type=Path, help=".npz files for it")
    options = parser.parse_args()
    tf.disable_control_flow_v2()
    print(f"{harness.describe_machine()}; TensorFlow {tf.__version__}\n")
    print("| Measure | First, ms | Second, ms | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        parts = [time_import(folder), time_array_loop(folder)]
        if options.model:
            parts.append(time_saved_model(options.model, options.inputs, folder))
        for part in parts:
            for row in part:
                print(row, flush=True)


if __name__ == "__main__":
    main()
