"""An export runs in each runtime, and fails there where the compiled model does."""

from itertools import product

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from support.operator_grid import bools, i32, integers, reals, window
from support.runtimes import LITERT, MICRO, RUNTIMES, TENSORFLOW, AbortError, RunError, run_in
from support.tflite import Model, list_operators, options, run_litert
from support.tools import assert_matches, compile_model, export_model, refusal, run, save_inputs


def assert_gives(runtimes, exported, feeds, expected):
    for runtime in runtimes:
        for actual, array in zip(run_in(runtime, exported, feeds).values(), expected, strict=True):
            assert_matches(actual, array)


BINARY = {
    "ADD": np.add,
    "SUB": np.subtract,
    "MUL": np.multiply,
    "DIV": np.divide,
    "POW": np.power,
    "MAXIMUM": np.maximum,
    "FLOOR_DIV": np.floor_divide,
    "FLOOR_MOD": np.mod,
    "ATAN2": np.arctan2,
    "SQUARED_DIFFERENCE": lambda x, y: (x - y) ** 2,
    "PRELU": lambda x, y: np.where(x < 0, x * y, x),
    "LESS": np.less,
    "EQUAL": np.equal,
    "LOGICAL_OR": np.logical_or,
    "BITWISE_XOR": np.bitwise_xor,
    "RIGHT_SHIFT": np.right_shift,
}


@pytest.mark.parametrize("is_dynamic", [False, True])
@pytest.mark.parametrize("rank", [5, 6, 7])
def test_broadcasts_of_high_rank(rank, is_dynamic, tmp_path):
    m, outputs, expected = Model(), [], []
    whole = (2, 3, 2, 3, 2, 3, 2)[:rank]
    for (code, function), other in product(
        BINARY.items(), [(), whole[-1:], (2, 1, 2, 1, 2, 1, 2)[:rank], whole]
    ):
        dtype = {"LOGICAL_OR": "?", "BITWISE_XOR": "i4", "RIGHT_SHIFT": "i4"}.get(code, "f4")
        x, y = (
            integers(*shape, low=dtype == "f4", high=3).astype(dtype) for shape in (whole, other)
        )
        expected.append(function(x, y))
        outputs.append(m.op(code, [m.input(x), m.input(y)], dtype=expected[-1].dtype))
        if code == "ADD":
            flags = bools(*other)
            expected.append(np.where(flags, x, y))
            outputs.append(m.op("SELECT_V2", [m.input(flags), m.input(x), m.input(y)]))
    flags = [
        f"--input-shape={name}={','.join(map(str, [*x.shape[:-1], '?']))}"
        for name, x in m.feeds.items()
        if is_dynamic and x.shape
    ]
    exported = export_model(m.save(tmp_path, outputs), tmp_path, *flags)
    assert_gives([LITERT, TENSORFLOW], exported, m.feeds, expected)


def test_transposes_of_high_rank(tmp_path):
    m, outputs, expected, rng = Model(), [], [], np.random.default_rng(0)
    for rank in [6, 7, 8] * 12:
        x, order = reals(*rng.integers(1, 5, rank)), rng.permutation(rank)
        expected.append(x.transpose(order))
        outputs.append(m.op("TRANSPOSE", [m.input(x), i32(*order)]))
    assert_gives(RUNTIMES, export_model(m.save(tmp_path, outputs), tmp_path), m.feeds, expected)


def test_blocks_and_long_joins(tmp_path):
    m, x = Model(), reals(2, 4, 6, 3)
    fed, none = m.input(x), np.zeros((2, 2), "i4")
    blocks = m.op("SPACE_TO_BATCH_ND", [fed, i32(2, 3), none])
    parts = [m.input(reals(2, 3)) for _ in range(101)]
    outputs = [
        m.op("BATCH_TO_SPACE_ND", [m.op("NEG", [blocks]), i32(2, 3), none]),
        m.op("PACK", parts[:11], options("Pack", valuesCount=11, axis=1)),
        m.op("CONCATENATION", parts, options("Concatenation", axis=-1)),
    ]
    path = m.save(tmp_path, outputs)
    exported = export_model(path, tmp_path)
    assert_gives(RUNTIMES, exported, m.feeds, run_litert(path, m.feeds).values())
    operators = [code for code, _ in list_operators(exported)]
    assert operators[:3] == ["SPACE_TO_BATCH_ND", "NEG", "BATCH_TO_SPACE_ND"]


def test_windows_that_end_before_the_image(tmp_path):
    m, table = Model(), window("Conv2D", strides=(2, 2))
    m.op("CONV_2D", [m.input(reals(2, 6, 4, 3)), reals(5, 3, 1, 3), reals(5)], table)
    m.graph.tensors[0].shapeSignature = [-1, 6, 4, 3]
    path = m.save(tmp_path)
    assert_gives(
        RUNTIMES, export_model(path, tmp_path), m.feeds, run_litert(path, m.feeds).values()
    )


@pytest.mark.parametrize("shape", [[], ["--input-shape", "x=?,?,?,3"]])
def test_such_windows_in_an_image_of_any_size(shape, tmp_path):
    m = Model()
    x = m.input(reals(2, 6, 4, 3))
    m.graph.tensors[0].name, m.graph.tensors[0].shapeSignature = "x", [-1, -1, -1, 3]
    outputs = [
        m.op("CONV_2D", [x, reals(5, *size, 3), reals(5)], window("Conv2D", strides=strides))
        for size, strides in [((3, 1), (2, 2)), ((2, 3), (4, 1)), ((2, 2), (3, 3))]
    ]
    path = m.save(tmp_path, outputs)
    exported = export_model(path, tmp_path, *shape)
    for size in [(6, 4), (7, 9), (1, 5), (12, 6)]:
        feeds = {"x": reals(2, *size, 3)}
        assert_gives([LITERT, TENSORFLOW], exported, feeds, run_litert(path, feeds).values())


def test_float16_weights_whose_bias_is_folded(tmp_path):
    m = Model()
    x = m.input(reals(1, 4, 4, 64))

    def halves(*shape):
        return m.op("DEQUANTIZE", [(reals(*shape) / 9).astype("f2")], shape=shape)

    table = window("DepthwiseConv2D", depthMultiplier=1)
    x = m.op("DEPTHWISE_CONV_2D", [x, halves(1, 3, 3, 64), halves(64)], table)
    x = m.op("CONV_2D", [x, halves(64, 1, 1, 64), halves(64)], window("Conv2D"))
    x = m.op("CONV_2D", [x, halves(64, 3, 3, 64), reals(64)], window("Conv2D"))
    operands = [i32(1, 4, 4, 64), halves(64, 1, 1, 64), x, halves(64)]
    x = m.op("TRANSPOSE_CONV", operands, window("TransposeConv"))
    m.op("FULLY_CONNECTED", [x, halves(64, 64), halves(64)], options("FullyConnected"))
    path = m.save(tmp_path)
    expected = run_litert(path, m.feeds).values()
    assert_gives([LITERT, TENSORFLOW], export_model(path, tmp_path), m.feeds, expected)


def test_broadcast_that_is_empty(tmp_path):
    m = Model()
    shape = m.op("SHAPE", [m.input(reals(2, 3))], options("Shape", outType=2), dtype="i4")
    m.op("NEG", [m.op("FILL", [shape, reals()])])
    exported = export_model(m.save(tmp_path), tmp_path, "--input-shape", "x0=?,?")
    assert_gives([LITERT, TENSORFLOW], exported, {"x0": reals(0, 3)}, [reals(0, 3)])


def test_declared_batch_can_still_be_resized(tmp_path):
    m, borders = Model(), i32(1, 1, 0, 2).reshape(2, 2)
    x, at = m.input(reals(1, 4, 6, 2)), m.input(i32(0, 0)[None])
    for tensor in m.graph.tensors:
        tensor.shapeSignature = [-1, *tensor.shape[1:]]
    blocks = m.op("NEG", [m.op("SPACE_TO_BATCH_ND", [x, i32(2, 2), borders])])
    outputs = [
        m.op("BATCH_TO_SPACE_ND", [blocks, i32(2, 2), borders]),
        m.op("GATHER_ND", [x, at]),
        *m.op("SPLIT", [i32(3), x], options("Split", numSplits=2), count=2),
    ]
    path, feeds = m.save(tmp_path, outputs), {"x0": reals(3, 4, 6, 2), "x1": i32(2, 3)[None]}
    exported = export_model(path, tmp_path)
    assert Interpreter(str(exported)).get_input_details()[0]["shape_signature"][0] == -1
    assert_gives([LITERT, TENSORFLOW], exported, feeds, run_litert(path, feeds).values())
    # Zeros of the stored shape would not follow.
    exported = export_model(m.save(tmp_path, [x, m.op("ZEROS_LIKE", [x])]), tmp_path)
    assert Interpreter(str(exported)).get_input_details()[0]["shape_signature"][0] == 1


def write_module(folder, text):
    (folder / "model.mlir").write_text(text)
    return folder / "model.mlir"


def test_signature_with_no_inputs(tmp_path):
    text = """func.func @serve() -> tensor<f32> {
      %0 = graph.constant dense<7.0> : tensor<f32>
      return %0 : tensor<f32>
    }"""
    exported = export_model(write_module(tmp_path, text), tmp_path)
    assert_gives(RUNTIMES, exported, {}, [np.float32(7)])


@pytest.mark.parametrize("keys", [("a", "b"), ("a", "y"), ("y", "b")])
@pytest.mark.parametrize("repeats", [1, 2])
def test_two_keys_on_one_tensor(keys, repeats, tmp_path):
    def name(key, tensor):
        port = schema.TensorMapT()
        port.name, port.tensorIndex = key, tensor
        return port

    m, x, signature = Model(), reals(3), schema.SignatureDefT()
    y = m.op("NEG", [m.input(x)], name="y")
    signature.signatureKey, m.root.signatureDefs = "serve", [signature]
    signature.inputs, signature.outputs = [name("x", 0)], [name(key, y) for key in keys]
    path = m.save(tmp_path, [y] * repeats)
    runner = Interpreter(str(export_model(path, tmp_path))).get_signature_runner("serve")
    np.testing.assert_equal(runner(x=x), dict.fromkeys(keys, -x))
    np.testing.assert_equal(list(run(path, tmp_path, m.feeds).values()), [-x, -x])
    signature.inputs.append(name("again", 0))
    assert "inputs 'x' and 'again' are one tensor" in refusal("inspect", m.save(tmp_path))


LIST = """%two = graph.constant dense<2> : tensor<i32>
    %new = graph.list_new %two : (tensor<i32>) -> !list"""
# The type of %i, a value of it that is fine, some that are not, and the ops that give %y.
CHECKS = {
    "assert": (
        "i1",
        True,
        [False],
        'graph.assert %i, "must hold"\n%y = graph.neg %x : !x',
        "2x3xf32",
    ),
    "assert in a branch": (
        "i1",
        True,
        [False],
        """graph.if %i { graph.yield } else {
          %no = graph.constant dense<false> : tensor<i1>
          graph.assert %no, "must not run"
          graph.yield
        }
        %y = graph.neg %x : !x""",
        "2x3xf32",
    ),
    "gather": ("i32", 2, [-1, 3], "%y = graph.gather %x, %i axis 1 : !op", "2xf32"),
    "gather in batches": (
        "2xi32",
        [2, 0],
        [[3, 0], [0, -1]],
        "%y = graph.gather %x, %i axis 1 batch_dims 1 : !op",
        "2xf32",
    ),
    "gather_nd": ("2xi32", [1, 2], [[0, 3], [1, -1]], "%y = graph.gather_nd %x, %i : !op", "f32"),
    "scatter_nd": (
        "2xi32",
        [1, 2],
        [[0, 3], [-1, 0]],
        """%u = graph.constant dense<1.0> : tensor<f32>
        %y = graph.scatter_nd set %x, %i, %u : (!x, !i, tensor<f32>) -> !y""",
        "2x3xf32",
    ),
    "slice": (
        "2xi32",
        [1, 1],
        [[1, -1], [0, 3]],
        """%size = graph.constant dense<1> : !i
        %y = graph.slice %x, %i, %size : (!x, !i, !i) -> !y""",
        "1x1xf32",
    ),
    "index": (
        "1xi32",
        [-2],
        [[2], [-3]],
        "%y = graph.strided_slice %x, %i, %i strides [1] shrink_mask 1 : (!x, !i, !i) -> !y",
        "3xf32",
    ),
    "mirror_pad": (
        "2x2xi32",
        [[1, 1], [2, 0]],
        [[[0, 2], [0, 0]]],
        "%y = graph.mirror_pad %x, %i reflect : !op",
        "?x?xf32",
    ),
    "pad": (
        "2x2xi32",
        [[1, 1], [2, 0]],
        [[[0, -1], [0, 0]]],
        "%y = graph.pad %x, %i : !op",
        "?x?xf32",
    ),
    "tile": ("2xi32", [1, 2], [[1, -1], [-1, -1]], "%y = graph.tile %x, %i : !op", "?x?xf32"),
    "reshape": ("1xi32", [6], [[5]], "%y = graph.reshape %x, %i : !op", "?xf32"),
    **{
        name: ("i32", 2, [bad], f"%y = graph.{name} %i, %i : !i", "i32")
        for name, bad in [("div", 0), ("rem", 0), ("floor_div", 0), ("floor_mod", 0), ("pow", -1)]
    },
    "list_get": (
        "i32",
        1,
        [-1, 2],
        f"""{LIST}
        %one = graph.constant dense<1> : tensor<i32>
        %set = graph.list_set %new, %one, %x : (!list, !i, !x) -> !list
        %y = graph.list_get %set, %i : (!list, !i) -> !y""",
        "2x3xf32",
    ),
    "list_set": (
        "i32",
        1,
        [-1, 2],
        f"""{LIST}
        %one = graph.constant dense<1> : tensor<i32>
        %set = graph.list_set %new, %i, %x : (!list, !i, !x) -> !list
        %y = graph.list_get %set, %one : (!list, !i) -> !y""",
        "2x3xf32",
    ),
}


@pytest.mark.parametrize("name", CHECKS)
def test_check_is_kept(name, tmp_path):
    kind, good, bad, body, result = CHECKS[name]
    text = f"""!x = tensor<2x3xf32>
    !i = tensor<{kind}>
    !y = tensor<{result}>
    !list = !graph.list<tensor<2x3xf32>>
    func.func @main(%x: !x {{graph.name = "x"}}, %i: !i {{graph.name = "i"}}) -> !y {{
      {body.replace("!op", "(!x, !i) -> !y")}
      return %y : !y
    }}"""
    model, x = write_module(tmp_path, text), reals(2, 3)
    first, *others = (
        {"x": x, "i": np.array(i, "?" if kind == "i1" else "i4")} for i in (good, *bad)
    )
    compiled, exported = compile_model(model, tmp_path), export_model(model, tmp_path)
    runtimes = RUNTIMES if name.startswith("assert") else [LITERT, TENSORFLOW]
    assert_gives(runtimes, exported, first, run(compiled, tmp_path, first).values())
    for feed in others:
        refusal("run", compiled, "--inputs", save_inputs(tmp_path, feed))
        for runtime in runtimes:
            with pytest.raises(RunError) as error:
                run_in(runtime, exported, feed)
            assert error.type is not AbortError
    if MICRO in runtimes:
        assert "must" in refusal("run", exported, "--inputs", tmp_path / "in.npz")


def test_proven_checks_cost_nothing(tmp_path):
    m = Model()
    x = m.input(reals(4, 5, 6))
    x = m.op("GATHER_ND", [x, i32(1, 4, 3, 0).reshape(2, 2)])
    x = m.op("MIRROR_PAD", [x, i32(1, 0, 0, 5).reshape(2, 2)], options("MirrorPad"))
    m.op("STRIDED_SLICE", [x, i32(-1), i32(0), i32(1)], options("StridedSlice", shrinkAxisMask=1))
    operators = [code for code, _ in list_operators(export_model(m.save(tmp_path), tmp_path))]
    assert operators == ["GATHER_ND", "MIRROR_PAD", "STRIDED_SLICE"]


def has_check(exported):
    return b"xlakit_check" in exported.read_bytes()


@pytest.mark.parametrize(("source", "width"), [("x", 6), ("y", 6), ("x", 3)])
def test_reshape_to_a_batch_is_checked_unless_it_must_fit(source, width, tmp_path):
    text = f"""!t = tensor<?x2x3xf32>
    !v = tensor<1xi32>
    func.func @main(%x: !t {{graph.name = "x"}}, %y: !t {{graph.name = "y"}})
        -> tensor<?x{width}xf32> {{
      %zero = graph.constant dense<0> : !v
      %one = graph.constant dense<1> : !v
      %width = graph.constant dense<{width}> : !v
      %shape = graph.shape %{source} : (!t) -> tensor<3xi32>
      %batch = graph.slice %shape, %zero, %one : (tensor<3xi32>, !v, !v) -> !v
      %sizes = graph.concat %batch, %width axis 0 : (!v, !v) -> tensor<2xi32>
      %square = graph.mul %x, %x : !t
      %rows = graph.reshape %square, %sizes : (!t, tensor<2xi32>) -> tensor<?x{width}xf32>
      return %rows : tensor<?x{width}xf32>
    }}"""
    exported = export_model(write_module(tmp_path, text), tmp_path)
    feeds = {"x": reals(4, 2, 3), "y": reals(5, 2, 3)}
    if (source, width) == ("x", 6):
        assert not has_check(exported)
        assert_gives([LITERT], exported, feeds, [feeds["x"].reshape(4, 6) ** 2])
    else:
        with pytest.raises(RunError):
            run_in(LITERT, exported, feeds)


@pytest.mark.parametrize(("first", "limit"), [(0, 3), (-1, 3), (0, 4)])
def test_loop_over_a_list_is_checked_unless_it_stays_within(first, limit, tmp_path):
    text = f"""!x = tensor<?xf32>
    !i = tensor<i32>
    !list = !graph.list<!x>
    func.func @main(%x: !x {{graph.name = "x"}}) -> !x {{
      %first = graph.constant dense<{first}> : !i
      %limit = graph.constant dense<{limit}> : !i
      %one = graph.constant dense<1> : !i
      %three = graph.constant dense<3> : !i
      %new = graph.list_new %three : (!i) -> !list
      %last:2 = graph.while(%first, %new) : (!i, !list) -> (!i, !list) {{
      ^bb0(%i: !i, %list: !list):
        %more = graph.compare lt %i, %limit : (!i, !i) -> tensor<i1>
        graph.yield %more : tensor<i1>
      }} do {{
      ^bb0(%i: !i, %list: !list):
        %set = graph.list_set %list, %i, %x : (!list, !i, !x) -> !list
        %next = graph.add %i, %one : !i
        graph.yield %next, %set : !i, !list
      }}
      %y = graph.list_get %last#1, %one : (!list, !i) -> !x
      return %y : !x
    }}"""
    exported, feeds = export_model(write_module(tmp_path, text), tmp_path), {"x": reals(4)}
    if (first, limit) == (0, 3):
        assert not has_check(exported)
        assert_gives([LITERT, TENSORFLOW], exported, feeds, [feeds["x"]])
    else:
        with pytest.raises(RunError):
            run_in(LITERT, exported, feeds)
