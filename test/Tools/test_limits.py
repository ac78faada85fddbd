"""Past a limit of docs/limits.md, the refusal names it, and takes little memory or time."""

import io
import os
import resource
import shutil
import zipfile

import numpy as np
import pytest
from support.operator_grid import build_model
from support.tensorflow import graph, save, tf
from support.tflite import Model, options
from support.tools import BUILD, DIGITS, ROOT, call, refusal, run, xlakit

GIB = 1 << 30
SANITIZED = "-fsanitize=address" in (BUILD / "CMakeCache.txt").read_text()


def cap():
    seconds = 100 if SANITIZED else 20
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    # AddressSanitizer reserves terabytes, and has a cap of its own.
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_DATA, (GIB, GIB))


CAPPED = {
    "preexec_fn": cap,
    "env": os.environ
    | {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":hard_rss_limit_mb=3000"},
}


def refuse(model, *flags):
    return refusal("compile", model, "-o", model.with_name("model.so"), *flags, **CAPPED)


def write_hollow(path, start, size):
    with path.open("wb") as file:
        file.write(start)
        file.truncate(size)
    return path


def test_file_sizes(digits, tmp_path):
    tflite, path = DIGITS / "model.tflite", tmp_path / "large"
    for start, size, command, limit in [
        (tflite.read_bytes(), 65 * GIB, ["inspect"], "64 GiB"),
        (b"\n\x05\n\x01x", 3 * GIB, ["inspect"], "2 GiB"),
        (b"{", GIB, ["partition", tflite, "--accelerator"], "16 MiB"),
        (b"{", GIB, ["inspect", ROOT / "examples/custom_ops/model.pbtxt", "--udo"], "16 MiB"),
        (
            b"a\n",
            GIB // 32,
            ["run", digits, "--fill-mode", "ones", "--print-top", 1, "--labels"],
            "16 MiB",
        ),
        ((DIGITS / "seven.npy").read_bytes(), 5 * GIB, ["run", digits, "--inputs"], "4 GiB"),
    ]:
        assert f"limit of {limit}" in refusal(*command, write_hollow(path, start, size), **CAPPED)
    path.unlink()


def test_endless_file(digits):
    for command in (["inspect"], ["run", digits, "--inputs"]):
        assert "is not a file" in refusal(*command, "/dev/zero", **CAPPED)


def test_npz_that_unpacks_to_gigabytes(digits, tmp_path):
    np.save(array := io.BytesIO(), np.zeros(1, "f4"))
    with zipfile.ZipFile(tmp_path / "in.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        for i in range(3):
            archive.writestr(f"{i}.npy", array.getvalue())
        # Really packing so much would take a minute.
        for entry in archive.filelist:
            entry.file_size = 2 * GIB - 1
    message = refusal("run", digits, "--inputs", tmp_path / "in.npz", **CAPPED)
    assert "unpacks to more than the limit of 4 GiB" in message


def test_npy_that_claims_terabytes(digits, tmp_path):
    with (tmp_path / "in.npy").open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (1 << 20, 1 << 20)}
        np.lib.format.write_array_header_1_0(file, header)
    assert "in.npy" in refusal("run", digits, "--inputs", tmp_path / "in.npy", **CAPPED)


def tflite_of_shape(shape, folder):
    m = Model()
    m.op("NEG", [m.input(np.float32(0), "x")])
    m.graph.tensors[0].shape = shape
    return m.save(folder)


def graph_of_shape(shape, folder):
    with graph() as g:
        tf.negative(tf.placeholder(tf.float32, shape, "x"))
    return save(g.as_graph_def(), folder)


def mlir_of_shape(shape, folder):
    kind = f"tensor<{'x'.join(map(str, shape))}xf32>"
    text = f'func.func @main(%x: {kind} loc("x")) -> {kind} {{ return %x : {kind} }}'
    (folder / "model.mlir").write_text(text)
    return folder / "model.mlir"


@pytest.mark.parametrize("write", [tflite_of_shape, graph_of_shape, mlir_of_shape])
def test_rank_and_tensor_size(write, tmp_path):
    assert "'x': its rank is 33, but the limit is 32" in refuse(write([1] * 33, tmp_path))
    assert "the limit is 2^36 elements" in refuse(write([1 << 18, 1 + (1 << 18)], tmp_path))
    for shape in ([1] * 32, [1 << 18] * 2):
        xlakit("compile", write(shape, tmp_path), "-o", tmp_path / "model.so", **CAPPED)


def graph_with_constant(shape, values, folder):
    """A GraphDef repeats a constant's last value."""
    with graph() as g:
        tf.add(tf.constant(values, name="big"), tf.placeholder(tf.float32, [], "x"), "y")
    graph_def = g.as_graph_def()
    tensor = graph_def.node[0].attr["value"].tensor
    tensor.CopyFrom(tf.make_tensor_proto(0.0))
    tensor.float_val[:] = values
    tensor.tensor_shape.CopyFrom(tf.TensorShape(shape).as_proto())
    return save(graph_def, folder)


def test_constants_that_claim_too_much(tmp_path):
    message = refuse(graph_with_constant([1 << 20] * 2, [1.0], tmp_path))
    assert "node 'big'" in message
    assert "the limit is 2^36 elements" in message
    assert "the limit of 1 GiB" in refuse(graph_with_constant([1 << 17] * 2, [1.0, 2], tmp_path))

    m = Model()
    m.op("NEG", [m.constant(np.float32([1]))])
    m.graph.tensors[0].shape = [1 << 17] * 2
    assert "but the file has 4" in refuse(m.save(tmp_path))
    m = build_model("DENSIFY-0")
    m.graph.tensors[0].shape = [3, 1 << 30]
    assert "the limit of 1 GiB" in refuse(m.save(tmp_path))


@pytest.mark.parametrize(
    "command",
    [["compile"], ["compile", "-O0"], ["compile", "--target", "vulkan"], ["convert"]],
    ids=" ".join,
)
def test_one_value_repeated_is_never_spelled_out(command, tmp_path):
    with graph() as g:
        x, ones = tf.placeholder(tf.float32, [1, 1 << 17], "x"), tf.ones([1 << 17] * 2)
        tf.add(x @ ones, tf.reduce_sum(ones + x, 0) + tf.reduce_max(tf.exp(ones)), "y")
    written = tmp_path / ("written.so" if "compile" in command else "written.tflite")
    for model in (
        lambda: save(g.as_graph_def(), tmp_path),
        lambda: graph_with_constant([1 << 17] * 2, [1.0], tmp_path),
    ):
        done = xlakit(*command, model(), "-o", written, status=None, **CAPPED)
        if done.returncode:
            assert done.returncode == 1
            assert "too much to write as a .tflite" in done.stderr
        else:
            assert written.stat().st_size < 1 << 22


def chain_of_branches(depth, folder, *, doubling=False, cycle=False):
    """Each subgraph calls the next, and the last one negates."""
    m = Model()
    graphs = [m] + [Model(m) for _ in range(depth)]
    for index, each in enumerate(graphs):
        flag, x = each.input(np.array(True), "flag"), each.input(np.float32(3), "x")
        if index == depth and not cycle:
            each.graph.outputs = [each.op("NEG", [x])]
            continue
        callee = index % depth + 1
        other = callee if doubling else depth
        table = options("If", thenSubgraphIndex=callee, elseSubgraphIndex=other)
        each.graph.outputs = [each.op("IF", [flag, flag, x], table, name=f"if{index}")]
    return m.save(folder)


def test_calls_of_a_tflite(tmp_path):
    assert "cycle of calls" in refuse(chain_of_branches(3, tmp_path, cycle=True))
    assert "deeper than the limit of 200" in refuse(chain_of_branches(5000, tmp_path))
    assert "the limit of 1000000" in refuse(chain_of_branches(60, tmp_path, doubling=True))


@pytest.mark.parametrize("flags", [["-O0"], [], ["--target", "vulkan"]], ids=" ".join)
def test_deepest_nest_runs(flags, tmp_path):
    feeds = {"flag": np.array(True), "x": np.float32(3)}
    assert run(chain_of_branches(200, tmp_path), tmp_path, feeds, *flags) == {"if0": -3}


def chain_of_functions(depth, calls, folder, *, cycle=False):
    graph_def = tf.GraphDef()
    node = graph_def.node.add(name="x", op="Placeholder")
    node.attr["dtype"].type = tf.float32.as_datatype_enum
    node.attr["shape"].shape.SetInParent()
    graph_def.node.add(name="y", op="f0", input=["x"])
    for index in range(depth):
        function = graph_def.library.function.add()
        function.signature.name, last = f"f{index}", "x"
        function.signature.input_arg.add(name="x", type=tf.float32.as_datatype_enum)
        function.signature.output_arg.add(name="y", type=tf.float32.as_datatype_enum)
        for i in range(calls):
            callee = f"f{(index + 1) % depth}" if cycle or index + 1 < depth else "Neg"
            function.node_def.add(name=f"call{i}", op=callee, input=[last])
            last = f"call{i}:y:0"
        function.ret["y"] = last
    return save(graph_def, folder)


def test_calls_of_a_graph(tmp_path):
    assert run(chain_of_functions(199, 1, tmp_path), tmp_path, {"x": np.float32(3)}) == {"y": -3}
    assert "cycle of calls" in refuse(chain_of_functions(3, 1, tmp_path, cycle=True))
    assert "deeper than the limit of 200" in refuse(chain_of_functions(20000, 1, tmp_path))
    assert "the limit of 1000000" in refuse(chain_of_functions(60, 2, tmp_path))


def test_too_many_nodes(tmp_path):
    (tmp_path / "model.pb").write_bytes(b"\n\x09\n\x01x\x12\x04NoOp" * 1_000_001)
    assert "1000001 nodes, but the limit is 1000000" in refuse(tmp_path / "model.pb")


def test_long_chain_needs_no_deep_stack(tmp_path):
    graph_def = tf.GraphDef.FromString(graph_of_shape([], tmp_path).read_bytes())
    for i in range(50_000):
        graph_def.node.add(name=f"n{i}", op="Identity", input=[graph_def.node[-1].name])
    xlakit("compile", save(graph_def, tmp_path), "-o", tmp_path / "model.so", **CAPPED)
    graph_def.node[1].input[0] = graph_def.node[-2].name
    assert "depends on itself" in refuse(save(graph_def, tmp_path), "--out-node", "n0")


@pytest.mark.parametrize(
    ("start", "level", "limit"),
    [
        ("func.func @main() attributes {a = ", "[", "limit of 1000"),
        ("func.func @main(%p: tensor<i1>) {", "graph.if %p {", "limit of 1000"),
        ('node { name: "x" ', 'attr { key: "f" value { func { ', "limit of 100"),
    ],
)
def test_text_that_nests_deep(start, level, limit, tmp_path):
    (tmp_path / "model.txt").write_text(start + level * 100_000)
    assert limit in refuse(tmp_path / "model.txt")


def test_shard_outside_the_folder(tmp_path):
    with graph(), tf.Session() as session:
        x = tf.placeholder(tf.float32, [2])
        y = x * tf.Variable([2.0, 3])
        session.run(tf.global_variables_initializer())
        tf.saved_model.simple_save(session, str(tmp_path / "m"), {"x": x}, {"y": y})
    shard, index = sorted((tmp_path / "m/variables").iterdir())
    shard.symlink_to(shutil.move(shard, tmp_path / "shard"))
    assert "a link that leaves the folder" in refuse(tmp_path / "m")
    # As in a download cache.
    index.symlink_to(shutil.move(index, tmp_path / "index"))
    assert run(tmp_path / "m", tmp_path, {"x": np.float32([1, 2])})["y"].tolist() == [2, 6]


@pytest.mark.parametrize("tool", [["xla-opt"], ["xla-translate", "--mlir-to-tflite"]])
def test_mlir_tools_have_the_same_limits(tool, tmp_path):
    wide = tmp_path / "wide.mlir"
    wide.write_text(f"func.func @main(%x: tensor<{'1x' * 33}f32>) {{ return }}")
    for path, message in [
        (write_hollow(tmp_path / "large", b"func.func", 3 * GIB), "the limit of 2 GiB"),
        ("/dev/zero", "it is not a file"),
        (wide, "its rank is 33"),
    ]:
        assert message in call(*tool, path, status=1, **CAPPED).stderr
