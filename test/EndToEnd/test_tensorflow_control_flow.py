"""TensorFlow's control flow, v1 and v2, gives TensorFlow's results."""

import json
import random
import subprocess

import numpy as np
import pytest
from support.tensorflow import check, evaluate, graph, name_outputs, out_nodes, save, tf
from support.tools import BUILD, compile_model, refusal, save_inputs, xlakit
from tensorflow.python.grappler import tf_optimizer

raw = tf.raw_ops
FEEDS = [
    {"x": np.float32(x), "n": np.array(n, "i4")}
    for x, n in [([1, -2, 0.5], 3), ([-1, -0.25], 0), ([2, 0.125, 3, -1], 2), ([-3], 1)]
]


def placeholders():
    return tf.placeholder(tf.float32, [None], "x"), tf.placeholder(tf.int32, [], "n")


class RandomProgram:
    """Nests of conds and loops whose branches share values and predicates."""

    def __init__(self, seed, limit):
        self.random, self.limit = random.Random(seed), limit

    def predicate(self, values, predicates):
        if predicates and self.random.random() < 0.4:
            return self.random.choice(predicates)
        if self.random.random() < 0.1:
            return tf.constant(self.random.random() < 0.5)
        predicates.append(tf.reduce_sum(self.random.choice(values)) > self.random.uniform(-1, 1))
        return predicates[-1]

    def block(self, values, predicates, depth, results):
        values, predicates = list(values), list(predicates)
        for _ in range(self.random.randint(1, 3)):
            kind = self.random.choice(["op", "cond", "cond", "loop"] if depth else ["op"])
            values += getattr(self, kind)(values, predicates, depth - 1)
        return [values[-1], *self.random.choices(values, k=results - 1)]

    def op(self, values, predicates, depth):
        a, b = self.random.choices(values, k=2)
        return [
            self.random.choice(
                [
                    lambda: tf.tanh(a - 0.5 * b),
                    lambda: 0.5 * a + 0.25,
                    lambda: tf.sin(a * b),
                    lambda: tf.ones_like(a),
                ]
            )()
        ]

    def cond(self, values, predicates, depth):
        test, results = self.predicate(values, predicates), self.random.randint(1, 3)

        def branch():
            return self.block(values, predicates, depth, results)

        return tf.nest.flatten(tf.cond(test, branch, branch))

    def loop(self, values, predicates, depth):
        count = self.random.randint(1, 3)
        limit = self.limit if self.random.random() < 0.6 else 2

        def body(i, *carries):
            return [i + 1, *self.block([*values, *carries], predicates, depth, count)]

        inits = [0, *self.random.choices(values, k=count)]
        shapes = [tf.TensorShape([]), *[tf.TensorShape(None)] * count]
        return tf.while_loop(lambda i, *_: i < limit, body, inits, shapes)[1:]


def scramble(graph_def, keep, seed):
    """Gives the nodes and the frames meaningless names, and the nodes another order."""
    shuffled = list(graph_def.node)
    random.Random(seed).shuffle(shuffled)
    names = {
        node.name: node.name if node.name in keep else f"{i}n" for i, node in enumerate(shuffled)
    }
    frames = {}
    result = tf.GraphDef(versions=graph_def.versions, library=graph_def.library, node=shuffled)
    for node in result.node:
        node.name = names[node.name]
        for i, text in enumerate(node.input):
            name, colon, port = text.lstrip("^").partition(":")
            node.input[i] = "^" * text.startswith("^") + names[name] + colon + port
        if "frame_name" in node.attr:
            node.attr["frame_name"].s = b"f%d" % frames.setdefault(
                node.attr["frame_name"].s, len(frames)
            )
    return result


def grappler(g, names):
    with g.as_default():
        meta = tf.train.export_meta_graph()
    meta.collection_def["train_op"].node_list.value.extend(names)
    config = tf.ConfigProto()
    config.graph_options.rewrite_options.min_graph_nodes = -1
    return tf_optimizer.OptimizeGraph(config, meta)


@pytest.mark.parametrize("form", ["v1", "grappler", "v2"])
@pytest.mark.parametrize("seed", range(12))
def test_random_nests(seed, form, tmp_path):
    with graph(v2=form == "v2") as g:
        x, n = placeholders()
        y = RandomProgram(seed, n).block([x], [n > 1], depth=3, results=3)
        names = name_outputs([*y, x * tf.cast(n, tf.float32)])
    answers = evaluate(g.as_graph_def(), names, FEEDS)
    graph_def = grappler(g, names) if form == "grappler" else g.as_graph_def()
    check(scramble(graph_def, {"x", "n", *names}, seed), names, FEEDS, tmp_path, answers)


def three_way_merge(x, n):
    small, large = raw.Switch(data=x, pred=n > 1)
    zero, one = raw.Switch(data=small, pred=n > 0)
    return raw.Merge(inputs=[large * 2, zero + 5, -one])


def control_edges_only(x, n):
    pivots = [tf.identity(side) for side in raw.Switch(data=n, pred=tf.reduce_sum(x) > 0)]
    branches = []
    for value, pivot in enumerate(pivots):
        with tf.control_dependencies([pivot]):
            branches.append(tf.constant([value + 0.5] * (value + 1)))
    return raw.Merge(inputs=branches)


def separate_predicates(x, n):
    return raw.Merge(
        inputs=[raw.Switch(data=x, pred=n > 1)[1], raw.Switch(data=-x, pred=n <= 1)[1]]
    )


def case_of_three(x, n):
    return tf.switch_case(n - 1, [lambda: x, lambda: x * x, lambda: tf.concat([x, x], 0)])


def growing_carry(x, n):
    """The body's slice is invalid for the shape that the carry enters with."""

    def body(i, rows):
        last = tf.cond(i > 0, lambda: rows[-1], lambda: x)
        return i + 1, tf.concat([rows, [last * tf.cast(tf.shape(rows)[0] + 2, tf.float32)]], 0)

    inits, shapes = [0, x[None][:0]], [tf.TensorShape([]), tf.TensorShape(None)]
    return tf.while_loop(lambda i, _: i < n, body, inits, shapes)[1]


def swapped_carries(x, n):
    return tf.while_loop(lambda i, *_: i < n, lambda i, a, b: (i + 1, b, a + b), [0, x, -2 * x])


def uneven_array(x, n):
    """Grows, has no declared shape, and is written only on some trips."""

    def body(i, array):
        row = tf.tile(x, [i + 1])
        return i + 1, tf.cond(tf.equal(i, 1), lambda: array, lambda: array.write(array.size(), row))

    array = tf.TensorArray(tf.float32, 0, dynamic_size=True, infer_shape=False).write(0, x)
    return tf.while_loop(lambda i, _: i < n, body, [0, array])[1].concat()


def nested_arrays(x, n):
    return tf.map_fn(lambda a: tf.scan(lambda total, b: total * a + b, x), x) * tf.cast(
        n, tf.float32
    )


def ref_ops_after_freezing(x, n):
    average = tf.Variable([1.0], use_resource=False, name="average")

    def training():
        with tf.control_dependencies([tf.assign_sub(average, x[:1])]):
            return x * 2

    return tf.cond(n > 100, training, lambda: x + average)


@pytest.mark.parametrize("build", [three_way_merge, control_edges_only, separate_predicates])
def test_raw_switches(build, tmp_path):
    with graph() as g:
        names = name_outputs(build(*placeholders()))
    check(g.as_graph_def(), names, FEEDS, tmp_path)


@pytest.mark.parametrize("v2", [False, True])
@pytest.mark.parametrize(
    "build", [case_of_three, growing_carry, swapped_carries, uneven_array, nested_arrays]
)
def test_structured(build, v2, tmp_path):
    with graph(v2) as g:
        names = name_outputs(build(*placeholders()))
    check(g.as_graph_def(), names, FEEDS, tmp_path)


def test_ref_ops_on_a_frozen_variable(tmp_path):
    with graph() as g:
        names = name_outputs(ref_ops_after_freezing(*placeholders()))
    graph_def = g.as_graph_def()
    nodes = {node.name: node for node in graph_def.node}
    assert "AssignSub, which changes state" in refusal(
        "inspect", save(graph_def, tmp_path), *out_nodes(names)
    )
    nodes["average"].CopyFrom(
        tf.NodeDef(name="average", op="Const", attr=nodes["average/initial_value"].attr)
    )
    check(graph_def, names, FEEDS, tmp_path, [{"y0": feed["x"] + 1} for feed in FEEDS])


def test_pruned_switch_and_op_before_exit(tmp_path):
    with graph() as g:
        x, n = placeholders()
        enter = [raw.Enter(data=value, frame_name="f") for value in (0, x)]
        limit, one, data = (raw.Enter(data=v, frame_name="f", is_constant=True) for v in (n, 1, x))
        i, last = (raw.Merge(inputs=[value, value]).output for value in enter)
        done, going = raw.Switch(data=i, pred=raw.LoopCond(input=i < limit))
        scaled = data * tf.cast(going, tf.float32)
        i.op._update_input(1, raw.NextIteration(data=going + one))
        last.op._update_input(1, raw.NextIteration(data=last + scaled))
        names = name_outputs(raw.Exit(data=last * tf.cast(done + one, tf.float32)))
    check(g.as_graph_def(), names, FEEDS, tmp_path)


@pytest.mark.parametrize("v2", [False, True])
def test_assert_fails_with_its_message(v2, tmp_path):
    with graph(v2) as g:
        x, n = placeholders()
        with tf.control_dependencies([tf.Assert(n < 3, ["too many steps:", n], name="guard")]):
            names = name_outputs(x + 1)
    check(g.as_graph_def(), names, FEEDS[1:], tmp_path)
    message = refusal("run", tmp_path / "model.so", "-i", save_inputs(tmp_path, FEEDS[0]))
    assert "too many steps" in message
    assert "Assert" in message


def test_dead_output_is_an_error(tmp_path):
    with graph() as g:
        x, n = placeholders()
        names = name_outputs(raw.Switch(data=x, pred=n > 0)[1])
    check(g.as_graph_def(), names, FEEDS[:1], tmp_path)
    assert "branch was not taken" in refusal(
        "run", tmp_path / "model.so", "-i", save_inputs(tmp_path, FEEDS[1])
    )


def test_index_outside_an_array(tmp_path):
    with graph() as g:
        x, n = placeholders()
        names = name_outputs(tf.TensorArray(tf.float32, 2).write(n, x, name="write").stack())
    compiled = compile_model(save(g.as_graph_def(), tmp_path), tmp_path, *out_nodes(names))
    assert "outside the list" in refusal("run", compiled, "-i", save_inputs(tmp_path, FEEDS[0]))


def loop_with_carry(first, step):
    with graph() as g:
        _, n = placeholders()
        shapes = [tf.TensorShape([]), tf.TensorShape(None)]
        y = tf.while_loop(
            lambda i, _: i < n, lambda i, x: (i + 1, step(x)), [0, first()], shapes, name="decoder"
        )
        name_outputs(y[1])
    return g.as_graph_def()


def test_inspect_loops(tmp_path):
    model = save(
        loop_with_carry(
            lambda: tf.zeros([3, 1]), lambda x: tf.tile(tf.reduce_sum(x, 1, True), [1, 4])
        ),
        tmp_path,
    )
    [loop] = json.loads(xlakit("inspect", model, "--json", "--out-node", "y0").stdout)["loops"]
    carry = {
        "node": "decoder/Merge_1",
        "entry": "float32[3, 1]",
        "body": "float32[3, 4]",
        "result": "float32[3, ?]",
    }
    assert loop["carries"][1] == carry
    row = xlakit("inspect", model, "--loops", "--out-node", "y0").stdout.splitlines()[3]
    assert " ".join(row.split()) == "1 {entry} {body} {result} {node}".format(**carry)


def test_carry_that_changes_rank(tmp_path):
    model = save(
        loop_with_carry(
            lambda: tf.zeros([3], name="start"), lambda x: tf.expand_dims(x, 0, "deeper")
        ),
        tmp_path,
    )
    message = refusal("inspect", model, "--out-node", "y0")
    for part in ("carry 1", "'decoder/Merge_1'", "'start'", "'decoder/deeper'", "float32[3]"):
        assert part in message


def test_loops_free_their_tensors_and_lists(tmp_path):
    """Each trip makes a list of 100 kB, so a leak would show in the peak, which is in kB."""

    def body(i, x):
        rows = tf.TensorArray(tf.float32, 0, dynamic_size=True).unstack(tf.stack([x, x + 2]))
        return i + 1, tf.cond(i % 2 > 0, lambda: rows, lambda: rows.write(2, x)).read(1) - 1

    with graph() as g:
        x, n = placeholders()
        names = name_outputs(tf.while_loop(lambda i, _: i < n, body, [0, x])[1])
    compiled = compile_model(save(g.as_graph_def(), tmp_path), tmp_path, *out_nodes(names))

    def measure_peak(trips):
        inputs = save_inputs(tmp_path, {"x": np.zeros(12500, "f4"), "n": np.array(trips, "i4")})
        command = [
            "time",
            "-f",
            "%M",
            BUILD / "bin/xla-run",
            compiled,
            "-i",
            inputs,
            "-o",
            tmp_path / "out.npz",
        ]
        peak = int(subprocess.run(command, check=True, capture_output=True).stderr)
        assert np.load(tmp_path / "out.npz")["y0"][0] == trips
        return peak

    assert measure_peak(5000) < measure_peak(5) + 5000
