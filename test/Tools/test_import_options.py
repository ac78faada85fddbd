"""Names, signatures, cutting a graph, and what `xlakit inspect` says of them."""

import json

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from support.tflite import Model, options
from support.tools import PATHS, assert_matches, call, compile_model, refusal, run, xlakit

X, Y = np.float32([[1, -2, 3]]), np.float32([[10, 20, 30]])


def build_chain():
    """Its names are in neither alphabetical nor topological order."""
    m = Model()
    x, y = m.input(X, "z/x:0"), m.input(Y, "a")
    first = m.op("ABS", [x], name="scope/first")
    total = m.op("ADD", [first, y], name="total")
    m.op("EXP", [y], name="unused")
    m.graph.outputs = [m.op("NEG", [total], name="zed"), total]
    return m


def add_signature(model, key, subgraph, inputs, outputs):
    def make_entry(name, index):
        entry = schema.TensorMapT()
        entry.name, entry.tensorIndex = name, index
        return entry

    signature = schema.SignatureDefT()
    signature.signatureKey, signature.subgraphIndex = key, subgraph
    signature.inputs = [make_entry(*item) for item in inputs.items()]
    signature.outputs = [make_entry(*item) for item in outputs.items()]
    model.root.signatureDefs = [*(model.root.signatureDefs or []), signature]


@pytest.fixture
def chain(tmp_path):
    return build_chain().save(tmp_path)


@pytest.fixture
def signed(tmp_path):
    """Signature 'negate' is subgraph 0, and 'magnitude' is subgraph 1."""
    model, other = Model(), Model()
    other.root = model.root
    x, y = model.input(X, "x"), other.input(X, "y")
    other.graph.outputs = [other.op("ABS", [y], name="abs")]
    model.root.subgraphs.append(other.graph)
    add_signature(model, "magnitude", 1, {"value": y}, {"size": other.graph.outputs[0]})
    add_signature(model, "negate", 0, {"value": x}, {"minus": model.op("NEG", [x], name="neg")})
    return model.save(tmp_path)


def get_ports(path, *flags):
    """Returns the inputs and the outputs of the first signature, as names with shapes."""
    signature = json.loads(xlakit("inspect", path, "--json", *flags).stdout)["signatures"][0]
    return [[(x["name"], x["shape"]) for x in signature[role]] for role in ("inputs", "outputs")]


@pytest.mark.parametrize("path", PATHS)
def test_names_and_order_survive_every_stage(chain, tmp_path, path):
    text, bytecode = tmp_path / "text", tmp_path / "bytecode"
    call("xla-translate", "--tflite-to-mlir", chain, "-o", text)
    call("xla-opt", text, "--canonicalize", "--emit-bytecode", "-o", bytecode)
    for model in (chain, text, bytecode):
        assert [name for name, _ in get_ports(model)[0]] == ["z/x:0", "a"]
        outputs = run(compile_model(model, tmp_path, *PATHS[path]), tmp_path, {"a": Y, "z/x": X})
        assert list(outputs) == ["zed", "total"]
        assert_matches(outputs["total"], abs(X) + Y)


def test_unnamed_and_repeated_names(tmp_path):
    m = Model()
    x = m.input(X, "")
    outputs = [m.op("NEG", [x], name=""), m.op("ABS", [x], name="y"), m.op("RELU", [x], name="y")]
    results = run(m.save(tmp_path, [*outputs, x]), tmp_path, {"input_0": X})
    assert {name: array[0].tolist() for name, array in results.items()} == {
        "output_0": [-1, 2, -3],
        "y": [1, 2, 3],
        "y_2": [1, 0, 3],
        "input_0": [1, -2, 3],
    }


@pytest.mark.parametrize("flag", ["--out-node", "--out_node"])
def test_out_node_drops_what_it_does_not_need(chain, tmp_path, flag):
    assert get_ports(chain, flag, "scope/first:0") == [
        [("z/x:0", [1, 3])],
        [("scope/first", [1, 3])],
    ]
    outputs = run(chain, tmp_path, {"a": Y, "z/x": X}, flag, "total", flag, "scope/first")
    assert list(outputs) == ["total", "scope/first"]
    assert_matches(outputs["scope/first"], abs(X))


def test_unknown_tensor_gets_the_closest_name(chain):
    assert "no tensor 'first'; did you mean 'scope/first'?" in refusal(
        "inspect", chain, "--out-node", "first"
    )


@pytest.mark.parametrize(
    "flags",
    [
        ["--input-shape", "z/x=?,3", "--input-shape", "a="],
        ["--input-shapes", "z/x:0:[-1, 3] a:[]"],
        ["--input_dim", "z/x:0", "?,3", "--input-shape", "a="],
    ],
)
def test_spellings_of_a_shape(chain, flags):
    assert get_ports(chain, *flags) == [
        [("z/x:0", [None, 3]), ("a", [])],
        [("zed", [None, 3]), ("total", [None, 3])],
    ]


def test_options_may_precede_the_model(chain):
    printed = xlakit("inspect", "--input_dim", "a", "2,3", "--out-node", "total", chain).stdout
    assert "output 'total': float32[2, 3]" in printed


def test_input_shape_cuts_the_graph(chain, tmp_path):
    fed = np.float32([[1], [2]])
    outputs = run(chain, tmp_path, {"scope/first": fed, "a": Y}, "--input-shape", "scope/first=2,1")
    assert_matches(outputs["total"], fed + Y)


def test_shape_that_the_graph_rejects(chain):
    message = refusal("inspect", chain, "--input-shape", "a=1,4")
    assert "node 'total'" in message
    assert "[1, 3] and [1, 4]" in message


@pytest.mark.parametrize("flag", ["--show-unconsumed-nodes", "--show_unconsumed_nodes"])
def test_unconsumed_nodes(chain, flag):
    assert xlakit("inspect", chain, flag).stderr == (
        "note: nodes that no output depends on: 1\n  unused\n"
    )


def test_signatures(signed, tmp_path):
    for model in (signed, compile_model(signed, tmp_path)):
        assert_matches(run(model, tmp_path, {"x": X})["neg"], -X)
        outputs = run(model, tmp_path, {"y": X}, "--signature", "magnitude")
        assert_matches(outputs["abs"], abs(X))
        message = refusal("run", model, "--signature", "magnitud")
        assert "no signature 'magnitud'" in message
        assert "'magnitude'" in message


def test_aliases_name_inputs_and_outputs(tmp_path):
    model = build_chain()
    add_signature(model, "serve", 0, {"left": 0, "right": 1}, {"sum": model.graph.outputs[1]})
    outputs = run(model.save(tmp_path), tmp_path, {"right": Y, "left": X}, "--out-node", "sum")
    assert_matches(outputs["total"], abs(X) + Y)


@pytest.fixture
def layer(tmp_path):
    m = Model()
    x = m.input(np.zeros((1, 8, 8, 3), "u1"), "image", (0.5, 128))
    weights = np.arange(432, dtype="f4").reshape(16, 3, 3, 3)
    table = options("Conv2D", strideW=2, strideH=2, fusedActivationFunction=1)
    y = m.op("CONV_2D", [m.op("DEQUANTIZE", [x]), weights], table, name="y")
    add_signature(m, "serve", 0, {"pixels": x}, {"y": y})
    return m.save(tmp_path)


def test_inspect_text(layer):
    text = xlakit("inspect", layer, "--target", "none").stdout
    assert [" ".join(line.split()) for line in text.splitlines()] == [
        "signature 'serve'",
        "input 'image' or 'pixels': uint8[1, 8, 8, 3], scale 0.5, zero point 128",
        "output 'y': float32[1, 4, 4, 16]",
        "ops",
        "clamp 1",
        "conv2d 1",
        "dequantize 1",
        "multiply-adds: 6,912",
        "weights: 1,728 bytes",
    ]


def test_inspect_json(layer):
    image = {"name": "image", "alias": "pixels", "dtype": "uint8", "shape": [1, 8, 8, 3]}
    expected = {
        "signatures": [
            {
                "name": "serve",
                "inputs": [{**image, "scale": 0.5, "zero_point": 128}],
                "outputs": [{"name": "y", "dtype": "float32", "shape": [1, 4, 4, 16]}],
            }
        ],
        "ops": {"clamp": 1, "conv2d": 1, "dequantize": 1},
        "multiply_adds": 4 * 4 * 432,
        "loops": [],
        "weight_bytes": 4 * 432,
        "arena_bytes": None,
        "refusals": {},
    }
    assert json.loads(xlakit("inspect", layer, "--json", "--target", "none").stdout) == expected
    dynamic = xlakit("inspect", layer, "--json", "--input-shape", "image=?,8,8,3")
    assert json.loads(dynamic.stdout)["multiply_adds"] is None
