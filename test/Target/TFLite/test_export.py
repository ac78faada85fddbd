"""What an exported .tflite keeps, and what it refuses."""

import io
import zipfile

import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from support.operator_grid import build_model, i32, reals, window
from support.tflite import RELU6, Model, list_operators, options, read_model, run_litert
from support.tools import assert_matches, export_model, refusal, xlakit


def write_module(folder, text):
    (folder / "model.mlir").write_text(text)
    return folder / "model.mlir"


@pytest.mark.parametrize(("size", "lengths"), [("0", [0]), ("?", [0, 3])])
def test_reverse_of_an_empty_tensor(size, lengths, tmp_path):
    kind = f"tensor<2x{size}xf32>"
    text = f"""func.func @main(%x: {kind}) -> {kind} {{
      %0 = graph.reverse %x axes [0, 1] : ({kind}) -> {kind}
      return %0 : {kind}
    }}"""
    path = export_model(write_module(tmp_path, text), tmp_path)
    for x in (reals(2, length) for length in lengths):
        assert_matches(*run_litert(path, {"input_0": x}).values(), x[::-1, ::-1])


def test_activations_are_fused_unless_their_input_is_needed(tmp_path):
    m = Model()
    operands = [m.input(reals(1, 4, 4, 2)), reals(2, 1, 1, 2), reals(2)]
    x = m.op("RELU", [m.op("CONV_2D", operands, window("Conv2D"))])
    inner = m.op("ADD", [x, x])
    path = export_model(m.save(tmp_path, [m.op("RELU6", [inner]), inner]), tmp_path)
    assert [name for name, _ in list_operators(path)] == ["CONV_2D", "ADD", "RELU6"]


@pytest.mark.parametrize(
    "name",
    [
        "SPACE_TO_DEPTH-0",
        "DEPTH_TO_SPACE-0",
        "FULLY_CONNECTED-4",
        "SVDF-0",
        "UNIDIRECTIONAL_SEQUENCE_LSTM-2",
    ],
)
def test_composite_operator_stays_one(name, tmp_path):
    path = export_model(build_model(name).save(tmp_path), tmp_path)
    assert [code for code, _ in list_operators(path)] == [name.partition("-")[0]]


@pytest.mark.parametrize("kind", ["float", "dynamic", "int8"])
def test_versions_are_those_of_the_converter(kind, tmp_path):
    def network(x):
        x = tf.nn.relu6(tf.nn.conv2d(x, reals(3, 3, 8, 32), 1, "SAME") + reals(32))
        x = tf.nn.depthwise_conv2d(
            x, reals(3, 3, 32, 1), [1] * 4, "SAME", dilations=[2, 2]
        ) + reals(32)
        x = tf.image.resize(tf.nn.max_pool2d(x, 2, 2, "VALID"), (5, 5))
        x = tf.concat([tf.pad(x, [[0, 0], [1, 0], [0, 0], [0, 0]]), tf.tanh(x) * x], 1)
        x = tf.reduce_mean(tf.transpose(x, [0, 2, 1, 3]), [1, 2])
        return tf.nn.softmax(tf.matmul(x, reals(32, 40) / 99) + reals(40))

    x = reals(1, 8, 8, 8)
    function = tf.function(network).get_concrete_function(tf.TensorSpec(x.shape, name="x"))
    converter = tf.lite.TFLiteConverter.from_concrete_functions([function])
    converter.optimizations = [tf.lite.Optimize.DEFAULT] * (kind != "float")
    if kind == "int8":
        converter.representative_dataset = lambda: [[x]]
    path = tmp_path / "model.tflite"
    path.write_bytes(converter.convert())
    exported = export_model(path, tmp_path)
    assert list_operators(exported) == list_operators(path)
    np.testing.assert_equal(run_litert(exported, {"x": x}), run_litert(path, {"x": x}))


def test_names_order_and_signatures(tmp_path):
    class Two(tf.Module):
        weights = tf.constant(reals(300, 300))

        @tf.function(
            input_signature=[tf.TensorSpec([None, 300], name="b"), tf.TensorSpec([], name="a")]
        )
        def forward(self, b, a):
            return {f"out{i}": tf.matmul(b, self.weights) * (a + i) for i in range(12)}

        @tf.function(input_signature=[tf.TensorSpec([1, 300], name="c")])
        def other(self, c):
            return {"same": c, "y": tf.matmul(c, self.weights)}

    module = Two()
    tf.saved_model.save(
        module, tmp_path / "saved", {"forward": module.forward, "other": module.other}
    )
    path = tmp_path / "model.tflite"
    path.write_bytes(tf.lite.TFLiteConverter.from_saved_model(str(tmp_path / "saved")).convert())
    exported = export_model(path, tmp_path)
    before, after = Interpreter(str(path)), Interpreter(str(exported))
    assert after.get_signature_list() == before.get_signature_list()
    for details in ("get_input_details", "get_output_details"):
        ours, theirs = (
            [(x["name"], x["shape_signature"].tolist()) for x in getattr(each, details)()]
            for each in (after, before)
        )
        assert ours == theirs
    for key, feed in [
        ("forward", {"a": reals(), "b": reals(3, 300)}),
        ("other", {"c": reals(1, 300)}),
    ]:
        actual = after.get_signature_runner(key)(**feed)
        for name, expected in before.get_signature_runner(key)(**feed).items():
            assert_matches(actual[name], expected)
    # Both signatures use the weights.
    assert exported.stat().st_size < 1.1 * 300 * 300 * 4


def test_outputs_that_are_inputs_constants_or_repeats(tmp_path):
    model = write_module(
        tmp_path,
        """!t = tensor<?xf32>
        func.func @main(%x: !t {graph.name = "x"}) -> (!t, !t, !t, tensor<f32>) {
          %0 = graph.neg %x : !t
          %1 = graph.constant dense<7.0> : tensor<f32>
          return %x, %0, %0, %1 : !t, !t, !t, tensor<f32>
        }""",
    )
    x = reals(3)
    actual = run_litert(export_model(model, tmp_path), {"x": x})
    np.testing.assert_equal(actual, {f"output_{i}": y for i, y in enumerate([x, -x, -x, 7])})


def test_metadata_and_labels_are_kept(tmp_path):
    m = Model()
    m.op("ADD", [m.input(reals(3)), reals(3)], options("Add", fusedActivationFunction=RELU6))
    m.root.metadata = []
    for name in ("TFLITE_METADATA", "OfflineMemoryAllocation"):
        m.root.metadata.append(schema.MetadataT())
        m.root.metadata[-1].name = name
        m.root.metadata[-1].buffer = m.graph.tensors[m.constant(np.arange(99, dtype="u1"))].buffer
    path = m.save(tmp_path)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("labels.txt", "cat\ndog\n")
        archive.writestr("vocab.txt", "a")
    exported = export_model(path, tmp_path)
    model = read_model(exported)
    [entry] = model.metadata
    assert (entry.name, bytes(model.buffers[entry.buffer].data)) == (
        b"TFLITE_METADATA",
        bytes(range(99)),
    )
    content = exported.read_bytes()
    archive = zipfile.ZipFile(io.BytesIO(content))
    assert (archive.read("labels.txt"), archive.read("vocab.txt")) == (b"cat\ndog\n", b"a")
    # Python would make up for a stale position, where other readers would not.
    assert content[int.from_bytes(content[-6:-2], "little") :].startswith(b"PK\1\2")


def test_weights_outside_the_flatbuffer(tmp_path):
    m, x, weights = Model(), reals(99), reals(99)
    m.op("MUL", [m.input(x), weights], name="y")
    buffer = m.root.buffers[1]
    buffer.data, buffer.offset, buffer.size = None, 4096, weights.nbytes
    path = m.save(tmp_path)
    path.write_bytes(path.read_bytes().ljust(4096, b"\0") + weights.tobytes())
    assert_matches(run_litert(export_model(path, tmp_path), m.feeds)["y"], x * weights)


def test_what_has_no_builtin_is_listed_at_once(tmp_path):
    model = write_module(
        tmp_path,
        """func.func @main(%x: tensor<3xf64>, %n: tensor<3xi64>) -> (tensor<3xf64>, tensor<3xi64>) {
          %0 = graph.exp %x : tensor<3xf64> loc("grow")
          %1 = graph.pow %n, %n : tensor<3xi64> loc("power")
          return %0, %1 : tensor<3xf64>, tensor<3xi64>
        }""",
    )
    (tmp_path / "out.tflite").write_text("earlier")
    message = refusal("convert", model, "-o", tmp_path / "out.tflite")
    assert "exp on float64: 1 node, 'grow'" in message
    assert "pow on int64: 1 node, 'power'" in message
    assert "--narrow-float64" in message
    assert (tmp_path / "out.tflite").read_text() == "earlier"


def test_float64_is_narrowed_on_request(tmp_path):
    model = write_module(
        tmp_path,
        """func.func @main(%x: tensor<2xf64>) -> tensor<2xf64> {
          %w = graph.constant dense<[0.1, 3.0]> : tensor<2xf64>
          %0 = graph.mul %x, %w : tensor<2xf64>
          return %0 : tensor<2xf64>
        }""",
    )
    x = reals(2)
    actual = run_litert(export_model(model, tmp_path, "--narrow-float64"), {"input_0": x})
    assert_matches(actual["output_0"], x * np.float32([0.1, 3]))


def test_output_needs_a_known_extension(tmp_path):
    m = Model()
    m.op("RESHAPE", [m.input(reals(4)), i32(2, 2)])
    path = m.save(tmp_path)
    assert "must end in .tflite, .mlir or .mlirbc" in refusal(
        "convert", path, "-o", tmp_path / "a.dlc"
    )
    assert "would overwrite the model" in refusal("convert", path, "-o", path)
    xlakit("convert", path, "-o", tmp_path / "a.MLIR")
    assert "graph.reshape" in (tmp_path / "a.MLIR").read_text()
