"""Each option of an operator is obeyed, refused, or known to change nothing."""

import copy

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from support.operator_grid import GRID, build_model, i32, integers, reals, window
from support.operator_grid.layers import quantized_weights
from support.quantized_grid import Quantized
from support.runtimes import RUNTIMES, run_in
from support.tflite import RELU, Model, list_operators, options, read_model, run_litert
from support.tools import assert_matches, call, export_model, refusal, run

HARMLESS = {
    "Cast.inDataType": "LiteRT goes by the tensors",
    "Cast.outDataType": "LiteRT goes by the tensors",
    "DepthwiseConv2D.depthMultiplier": "LiteRT goes by the shapes",
    "SparseToDense.validateIndices": "LiteRT never validates them",
    "StableHLOComposite.name": "only a delegate looks past the decomposition",
    "StableHLOComposite.compositeAttributes": "the same",
    "StableHLOComposite.compositeAttributesFormat": "the same",
    "StableHLOComposite.version": "the same",
}
# The tables that are not named as their operators are.
TABLES = {
    "AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D": "Pool2D",
    "SUM MEAN REDUCE_PROD REDUCE_MIN REDUCE_MAX REDUCE_ALL REDUCE_ANY": "Reducer",
    "L2_NORMALIZATION": "L2Norm",
    "UNIDIRECTIONAL_SEQUENCE_RNN": "SequenceRNN",
}


def find_table(code):
    """Returns the operator's kind of options, if those have any fields."""
    names = [kind for codes, kind in TABLES.items() if code in codes.split()]
    wanted = f"{(names or [code])[0].replace('_', '')}OptionsT".lower()
    found = [getattr(schema, name) for name in dir(schema) if name.lower() == wanted]
    return found[0] if found and vars(found[0]()) else None


def other_values(value):
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        return [value + 1, value + 2]
    return ["other"] if isinstance(value, str) else [[3, 1], "other"]


def power_of_two_sums(m):
    rng = np.random.default_rng(0)
    for code in ("ADD", "SUB"):
        for shifts in ((0, 3), (1, 0), (0, 0)):
            operands = [
                m.input(rng.integers(-30000, 30000, 999, "i2"), None, (2.0 ** (-12 - shift), 0))
                for shift in shifts
            ]
            table = options(code.title(), fusedActivationFunction=RELU * shifts[0])
            yield m.op(code, operands, table, dtype="i2", quantization=(2**-12, 0))


def import_text(m, folder):
    done = call("xla-translate", "--tflite-to-mlir", m.save(folder), status=None)
    assert done.returncode in (0, 1)
    return done.stdout


def test_every_field_matters_or_is_harmless(tmp_path):
    """A field matters if changing it changes how some model of the grid is imported."""
    codes = {number: code for code, number in vars(schema.BuiltinOperator).items()}
    sums = Model()
    sums.graph.outputs = list(power_of_two_sums(sums))
    fields, mattering = set(), set()
    for m in [sums, *map(build_model, GRID)]:
        before = None
        for op in (op for graph in m.root.subgraphs for op in graph.operators):
            code = codes[m.root.operatorCodes[op.opcodeIndex].builtinCode]
            kind, saved = find_table(code), dict(vars(op))
            table = op.builtinOptions or op.builtinOptions2
            assert not table or not vars(table) or type(table) is kind, code
            for field in vars(kind()) if kind else []:
                key = (code, f"{kind.__name__.removesuffix('OptionsT')}.{field}")
                is_settled = key in mattering or (key in fields and key[1] in HARMLESS)
                fields.add(key)
                changed = copy.copy(table or kind())
                for value in [] if is_settled else other_values(getattr(changed, field)):
                    before = before or import_text(m, tmp_path)
                    setattr(changed, field, value)
                    m.set_options(op, changed)
                    try:
                        if import_text(m, tmp_path) != before:
                            mattering.add(key)
                            break
                    except TypeError:
                        # An absent field may be a string or a vector.
                        continue
                    finally:
                        vars(op).update(saved)
    assert {field for _, field in fields - mattering} == set(HARMLESS)


class Newer:
    """Options as a later schema would write them."""

    def Pack(self, builder: flatbuffers.Builder):  # noqa: N802
        builder.StartObject(9)
        builder.PrependInt32Slot(8, 1, 0)
        return builder.EndObject()


@pytest.mark.parametrize(
    ("table", "kind", "named"),
    [
        (Newer(), schema.BuiltinOptions.AddOptions, "field 8 of AddOptions"),
        (Newer(), schema.BuiltinOptions.PadOptions, "field 8 of options of kind 22"),
        (Newer(), 250, "field 8 of options of kind 250"),
        (
            options("Mul", fusedActivationFunction=RELU),
            schema.BuiltinOptions.MulOptions,
            "MulOptions.fused_activation_function",
        ),
    ],
)
def test_unread_option_is_refused(table, kind, named, tmp_path):
    m = Model()
    m.op("ADD", [m.input(reals(3)), reals(3)], name="sum")
    m.graph.operators[0].builtinOptions, m.graph.operators[0].builtinOptionsType = table, kind
    assert f"node 'sum': ADD sets {named}, which" in refusal("inspect", m.save(tmp_path))


def test_power_of_two_sums(tmp_path):
    m = Model()
    path = m.save(tmp_path, list(power_of_two_sums(m)))
    expected, exported = run_litert(path, m.feeds), export_model(path, tmp_path)
    np.testing.assert_equal(run(path, tmp_path, m.feeds, "-O0"), expected)
    np.testing.assert_equal(run_litert(exported, m.feeds), expected)
    assert [code for code, _ in list_operators(exported)] == ["ADD"] * 3 + ["SUB"] * 3
    for name, actual in run(path, tmp_path, m.feeds).items():
        assert np.abs(actual.astype(int) - expected[name]).max() <= 1


@pytest.mark.parametrize("sums", ["FLOAT32", "INT32", "INT64"])
def test_width_of_sums_without_a_bias(sums, tmp_path):
    """FLOAT32 leaves the option out. Then the sums take 64 bits, and here need more than 32."""
    m, fits = Quantized("i2"), sums == "INT32"
    depth, fields = 40 if fits else 1024, {"quantizedBiasType": getattr(schema.TensorType, sums)}
    x = m.feed(1, 9, 9, depth, grid=(1.0, 0), least=30000)
    weights, grid = integers(9, 1, 1, depth, low=100, high=127, dtype="i1"), (depth * 250.7, 0)
    rows, cube = m.constant(weights[:, 0, 0], (1.0, 0)), m.constant(weights, (1.0, 0))
    outputs = [
        m.result("FULLY_CONNECTED", [x, rows, -1], options("FullyConnected", **fields), grid),
        m.result(
            "TRANSPOSE_CONV", [i32(1, 9, 9, 9), cube, x], window("TransposeConv", **fields), grid
        ),
    ]
    path = m.save(tmp_path, outputs)
    expected, exported = run_litert(path, m.feeds), export_model(path, tmp_path)
    np.testing.assert_equal(run(path, tmp_path, m.feeds, "-O0"), expected)
    np.testing.assert_equal(run_litert(exported, m.feeds), expected)
    for runtime in RUNTIMES:
        for name, actual in run_in(runtime, exported, m.feeds).items():
            assert np.abs(actual.astype(int) - expected[name]).max() <= 1, runtime


def test_dynamic_range_products(tmp_path):
    m = Model()
    outputs = [
        m.op(
            "BATCH_MATMUL",
            [m.input(reals(2, 9, 9, low=-1)), quantized_weights(m, reals(*shape))],
            options("BatchMatMul", adjX=adjoint, asymmetricQuantizeInputs=asymmetric),
        )
        for shape, adjoint in [((2, 9, 5), False), ((9, 5), True)]
        for asymmetric in (False, True)
    ]
    path = m.save(tmp_path, outputs)
    actual = run(path, tmp_path, m.feeds, "-O0")
    for name, expected in run_litert(path, m.feeds).items():
        assert_matches(actual[name], expected)


def find_weights(m):
    return [x for x in m.graph.tensors if x.type == schema.TensorType.INT8 and x.buffer]


@pytest.mark.parametrize(
    "name",
    [
        "FULLY_CONNECTED-6",
        "CONV_2D-13",
        "EMBEDDING_LOOKUP-0",
        "SVDF-1",
        "RNN-1",
        "UNIDIRECTIONAL_SEQUENCE_RNN-1",
        "LSTM-2",
        "UNIDIRECTIONAL_SEQUENCE_LSTM-3",
    ],
)
def test_signed_weights_stored_as_uint8(name, tmp_path):
    m = build_model(name)
    expected, weights = run_litert(m.save(tmp_path), m.feeds, m.runs), find_weights(m)
    for tensor in weights:
        tensor.type = schema.TensorType.UINT8
    path = m.save(tmp_path)
    for actual in (
        run(path, tmp_path, m.feeds, "--repeat", m.runs),
        run_litert(export_model(path, tmp_path), m.feeds, m.runs),
    ):
        assert_matches(*actual.values(), *expected.values())
    weights[0].quantization.zeroPoint = [128]
    assert "UINT8 weights have a zero point" in refusal("inspect", m.save(tmp_path))


def test_weights_with_a_zero_point_mean_the_same_when_exported(tmp_path):
    m, x, stored = Model(), reals(2, 8), integers(3, 8, dtype="i1")
    m.op("FULLY_CONNECTED", [m.input(x), m.constant(stored, (0.5, 7)), -1], name="y")
    path, expected = m.save(tmp_path), x @ (stored.T - np.float32(7)) / 2
    assert_matches(run(path, tmp_path, m.feeds)["y"], expected)
    assert_matches(run_litert(export_model(path, tmp_path), m.feeds)["y"], expected)


def test_squeeze_of_a_dynamic_size(tmp_path):
    m = Model()
    m.op("SQUEEZE", [m.input(reals(2, 1, 3))], options("Squeeze"), name="y")
    path, flags = m.save(tmp_path), ["--input-shape", "x0=2,1,?"]
    x = reals(2, 1, 5)
    assert_matches(run(path, tmp_path, {"x0": x}, *flags)["y"], x[:, 0])
    np.savez(tmp_path / "one.npz", x0=x[..., :1])
    assert "changes the rank" in refusal("run", path, *flags, "--inputs", tmp_path / "one.npz")
    assert "changes the rank" in refusal("convert", path, *flags, "-o", tmp_path / "out.tflite")


@pytest.mark.parametrize("is_cut", [False, True])
def test_layer_that_only_changes_a_state_is_kept(is_cut, tmp_path):
    m = build_model("RNN-0")
    state = m.graph.operators[0].inputs[4]
    m.op("NEG", [state], name="y")
    m.graph.operators.reverse()
    path = m.save(tmp_path, m.graph.operators[0].outputs)
    actual = run(path, tmp_path, m.feeds, "--repeat", m.runs, *["--out-node", "y"] * is_cut)
    assert actual["y"].any()
    assert_matches(actual["y"], run_litert(path, m.feeds, m.runs)["y"])


def test_custom_op_that_is_there_for_an_effect_is_refused(tmp_path):
    m = Model()
    x = m.input(reals(3))
    m.custom("Count", [m.variable("f4", [3])], shape=[3])
    assert "takes a variable" in refusal("inspect", m.save(tmp_path, [m.op("NEG", [x])]))
    m.graph.operators[0].inputs, m.graph.operators[0].outputs = [x], []
    assert "custom op 'Count' needs" in refusal("inspect", m.save(tmp_path))


def test_metadata_goes_with_the_ports_that_it_describes(tmp_path):
    m = Model()
    m.op("NEG", [m.op("ABS", [m.input(reals(3))], name="inner")])
    m.root.metadata = [schema.MetadataT()]
    m.root.metadata[0].name = "TFLITE_METADATA"
    assert read_model(export_model(m.save(tmp_path), tmp_path)).metadata
    assert not read_model(export_model(m.save(tmp_path), tmp_path, "--out-node", "inner")).metadata
