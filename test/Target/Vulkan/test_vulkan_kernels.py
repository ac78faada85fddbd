"""The schedules and element types that the grid of operators does not reach."""

import numpy as np
import pytest
from support import vulkan
from support.mlir import type_of
from support.operator_grid import i32, window
from support.tflite import RELU, Model, options, run_litert
from support.tools import assert_matches, run

rng = np.random.default_rng(0)
DEVICES = {"default": [], "large": vulkan.LARGE_DEVICE}


def reals(*shape):
    return rng.uniform(-1, 1, shape).astype("f4")


def integers(dtype, *shape):
    limits = np.iinfo(dtype)
    return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def check(model, folder, *flags, outputs=None):
    """Compares with LiteRT, and returns the GPU's program."""
    path = model.save(folder, outputs)
    assert vulkan.place(path, *flags)["host_ops"] == 0
    compiled = vulkan.compile_model(path, folder, *flags)
    actual = run(compiled, folder, model.feeds)
    for name, expected in run_litert(path, model.feeds).items():
        assert_matches(actual[name], expected)
    return vulkan.GPUProgram(compiled)


def apply_each(build, ops, operands, result, *flags):
    """Returns the result of each of `ops` on `operands`, which have one type."""
    kind, count = type_of(operands[0]), len(ops)
    names = [f"%x{i}" for i in range(len(operands))]
    body = "\n".join(f"%{i} = graph.{op} {', '.join(names)} : {kind}" for i, op in enumerate(ops))
    program = build(
        f"""
        func.func @main({", ".join(f"{x}: {kind}" for x in names)})
            -> ({", ".join([result] * count)}) {{
          {body}
          return {", ".join(f"%{i}" for i in range(count))} : {", ".join([result] * count)}
        }}""",
        *flags,
    )
    assert program.placement["host_ops"] == 0
    return dict(zip(ops, program(*operands), strict=True))


@pytest.mark.parametrize(
    ("dtype", "device"),
    [(dtype, "default") for dtype in ("i1", "u1", "i2", "i4", "u4", "i8", "u8")]
    + [("i8", "large")],
)
def test_integers_are_exact(build, dtype, device):
    a, b = integers(dtype, 2, 61)
    b[:30] >>= rng.integers(0, 8 * a.itemsize - 1, 30).astype(dtype)
    a[:3], b[b == 0] = np.iinfo(dtype).min, 1
    functions = {
        "add": np.add,
        "mul": np.multiply,
        "rem": np.fmod,
        "floor_div": np.floor_divide,
        "minimum": np.minimum,
    }
    with np.errstate(over="ignore"):
        for op, actual in apply_each(
            build, functions, [a, b], type_of(a), *DEVICES[device]
        ).items():
            np.testing.assert_array_equal(actual, functions[op](a, b), op)


def test_int64_in_pairs_of_words(build):
    x, amounts = integers("i8", 64), np.arange(64)
    program = build("""
    func.func @main(%x: <64xi64>, %n: <64xi64>) -> (<64xi64>, <64xf32>, <64xi64>) {
      %0 = graph.shift_right %x, %n : <64xi64>
      %1 = graph.cast %0 : <64xi64> to <64xf32>
      %2 = graph.cast %1 : <64xf32> to <64xi64>
      return %0, %1, %2 : <64xi64>, <64xf32>, <64xi64>
    }""")
    assert program.placement["host_ops"] == 0
    shifted, real, whole = program(x, amounts)
    np.testing.assert_array_equal(shifted, x >> amounts)
    np.testing.assert_array_max_ulp(real, shifted.astype("f4"))
    np.testing.assert_array_equal(whole, real.astype("i8"))


def test_negative_byte_extends_to_native_int64(build):
    """The two casts fold into one extension from 8 bits to 64."""
    x = np.int8([-5, 7, -128])
    text = """
    func.func @main(%x: <3xi8>) -> <3xi64> {
      %0 = graph.cast %x : <3xi8> to <3xi32>
      %1 = graph.cast %0 : <3xi32> to <3xi64>
      return %1 : <3xi64>
    }"""
    program = build(text, *vulkan.LARGE_DEVICE)
    assert program.gpu.needs_int64
    np.testing.assert_array_equal(program(x), x)


@pytest.mark.parametrize("dtype", ["i8", "u8"])
def test_quotients_of_every_length(build, dtype):
    """Each dividend is a multiple of its divisor, or next to one."""
    a, b = integers(dtype, 2, 64 * 64 * 3) >> np.indices((64, 64, 3), dtype)[:2].reshape(2, -1)
    b[(b == 0) | (b + 1 == 0)] = 1
    a = a // b * b + np.arange(a.size, dtype=dtype) % 3 - 1
    actual = apply_each(build, ["floor_div", "rem"], [a, b], type_of(a))
    np.testing.assert_array_equal(actual["floor_div"], a // b)
    np.testing.assert_array_equal(actual["rem"], np.fmod(a, b))


def test_long_sums_have_every_term(build):
    """A driver may cap the trips of a thread's loops, and a float32 sum may stall."""
    program = build("""
    func.func @main(%x: <100000xi64>, %y: <i64>, %a: <4096x1xf32>, %b: <4099xf32>)
        -> (<i64>, <f32>) {
      %0 = graph.floor_mod %x, %y : (<100000xi64>, <i64>) -> <100000xi64>
      %1 = graph.reduce sum %0 axes [0] : (<100000xi64>) -> <i64>
      %2 = graph.add %a, %b : (<4096x1xf32>, <4099xf32>) -> <4096x4099xf32>
      %3 = graph.reduce mean %2 axes [0, 1] : (<4096x4099xf32>) -> <f32>
      return %1, %3 : <i64>, <f32>
    }""")
    assert program.placement["host_ops"] == 0
    x, y = integers("i8", 100000), np.int64(1000003)
    total, mean = program(x, y, np.full((4096, 1), 0.1, "f4"), np.zeros(4099, "f4"))
    assert total == (x % y).sum()
    assert mean == pytest.approx(0.1, rel=2e-5)


def test_driver_keeps_the_rounding(build):
    """Unless it is told not to, it takes this for x."""
    program = build("""
    func.func @main(%x: <4xf32>) -> <4xf32> {
      %large = graph.constant dense<12582912.0> : <4xf32>
      %0 = graph.add %x, %large : <4xf32>
      %1 = graph.sub %0, %large : <4xf32>
      return %1 : <4xf32>
    }""")
    assert program(np.float32([0.25, 1.75, -2.5, 7])).tolist() == [0, 2, -2, 7]


def test_bytes_that_a_reduction_picks(build):
    """A word of the result spans two rows."""
    program = build("""
    func.func @main(%x: <2x16xi8>) -> <2x5xi8> {
      %k = graph.constant dense<5> : <i32>
      %0:2 = graph.top_k %x, %k : (<2x16xi8>, <i32>) -> (<2x5xi8>, <2x5xi32>)
      return %0#0 : <2x5xi8>
    }""")
    x = integers("i1", 2, 16)
    np.testing.assert_array_equal(program(x), np.sort(x)[:, :-6:-1])


def test_every_float16_widens(build):
    x = np.arange(2**16, dtype="u2").view("f2")
    program = build("""
    func.func @main(%x: <65536xf16>) -> <65536xf32> {
      %0 = graph.cast %x : <65536xf16> to <65536xf32>
      return %0 : <65536xf32>
    }""")
    assert program.placement["host_ops"] == 0
    np.testing.assert_array_equal(program(x), x.astype("f4"))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", ["i1", "i4", "u4", "i8"])
def test_gather_index(build, dtype, device):
    data, indices = np.int32([5, 6, 7]), np.full(40, 2, dtype)
    program = build(
        f"""
        func.func @main(%a: <3xi32>, %b: {type_of(indices)}) -> <40xi32> {{
          %0 = graph.gather %a, %b axis 0 : (<3xi32>, {type_of(indices)}) -> <40xi32> loc("pick")
          return %0 : <40xi32>
        }}""",
        *DEVICES[device],
    )
    assert program.placement["dispatches"] == 1
    assert program.gpu.needs_int64 == (dtype == "i8" and device == "large")
    assert program(data, indices).tolist() == [7] * 40
    # The last would be in range if it were cut to 32 bits.
    for bad in (3, -1, 2**32 + 1 if dtype == "i8" else np.iinfo(dtype).max):
        indices[-1] = np.array(bad).astype(dtype)
        assert program.error(data, indices).endswith("node 'pick': an index is outside [0, 3)")


def test_first_failure_is_reported_even_if_unread(build):
    program = build("""
    func.func @main(%a: <3xi32>, %i: <40xi32>, %d: <2xi32>) -> <2xi32> {
      %0 = graph.gather %a, %i axis 0 : (<3xi32>, <40xi32>) -> <40xi32> loc("pick")
      %zero = graph.constant dense<0> : <1xi32>
      %two = graph.constant dense<2> : <1xi32>
      %1 = graph.slice %0, %zero, %two : (<40xi32>, <1xi32>, <1xi32>) -> <2xi32>
      %2 = graph.div %1, %d : <2xi32> loc("share")
      return %2 : <2xi32>
    }""")
    data, good = np.int32([8, 6, 7]), np.zeros(40, "i4")
    bad = np.int32([0] * 39 + [3])
    assert program(data, good, i32(2, 4)).tolist() == [4, 2]
    assert program.error(data, good, i32(2, 0)).endswith("node 'share': integer division by zero")
    assert "node 'pick'" in program.error(data, bad, i32(2, 0))


def test_chain_of_gathers_is_one_kernel(tmp_path):
    m = Model()
    planes = [m.input(rng.integers(0, 9, 50, "i4")) for _ in range(3)]
    for _ in range(6):
        sums = [m.op("ADD", [planes[c], planes[c - 1]], dtype="i4") for c in range(3)]
        tables = rng.integers(0, 9, (3, 17), "i4")
        planes = [
            m.op("GATHER", [table, x], options("Gather"), dtype="i4")
            for table, x in zip(tables, sums, strict=True)
        ]
    m.op("MUL", [m.op("ADD", planes[:2], dtype="i4"), planes[2]], dtype="i4")
    program = check(m, tmp_path)
    assert program.parts == ["upload upload upload copy | elementwise | download download"]
    assert program.max_bindings == 4


@pytest.mark.parametrize("device", DEVICES)
def test_large_convolution(tmp_path, device):
    """A block reaches past each edge."""
    m = Model()
    operands = [m.input(reals(1, 17, 15, 8)), reals(68, 3, 3, 8), reals(68)]
    m.op("CONV_2D", operands, window("Conv2D", activation=RELU))
    check(m, tmp_path, *DEVICES[device])


def test_one_row_times_a_batch_of_matrices(build):
    """The rows of a workgroup have no matrix in common, which shared memory could hold."""
    program = build(
        """
        func.func @main(%x: <1x1x32xf32>, %y: <256x32x64xf32>) -> <256x1x64xf32> {
          %0 = graph.matmul %x, %y : (<1x1x32xf32>, <256x32x64xf32>) -> <256x1x64xf32>
          return %0 : <256x1x64xf32>
        }""",
        *vulkan.LARGE_DEVICE,
    )
    assert program.placement["host_ops"] == 0
    x, y = reals(1, 1, 32), reals(256, 32, 64)
    np.testing.assert_allclose(program(x, y), x.astype("f8") @ y, atol=1e-5)


@pytest.mark.parametrize(("rows", "depth", "columns"), [(1, 2500, 7), (6, 1030, 12)])
def test_workgroup_shares_a_product(tmp_path, rows, depth, columns):
    m = Model()
    operands = [m.input(reals(rows, depth)), reals(columns, depth), reals(columns)]
    m.op("FULLY_CONNECTED", operands, options("FullyConnected"))
    assert vulkan.uses_shared_memory(check(m, tmp_path).shaders[0])


@pytest.mark.parametrize(
    ("code", "dtype", "axis"),
    [("SUM", "i4", 0), ("SUM", "i8", 1), ("REDUCE_MAX", "i1", 0), ("REDUCE_MIN", "u1", 1)],
)
def test_workgroup_shares_a_reduction(tmp_path, code, dtype, axis):
    m = Model()
    data = (rng.normal(100 * (dtype == "u1"), 20, (3001, 5) if axis == 0 else (5, 3001))).astype(
        dtype
    )
    m.op(code, [m.input(data), i32(axis)], options("Reducer"), dtype=dtype)
    assert vulkan.uses_shared_memory(check(m, tmp_path).shaders[0])


def test_long_scan_and_search(tmp_path):
    m = Model()
    x = m.input(rng.integers(-999, 999, (2, 1500), "i4"))
    total = m.op("CUMSUM", [x, np.array(1, "i4")], options("Cumsum", exclusive=True), dtype="i4")
    best = m.op("ARG_MAX", [x, i32(1)], options("ArgMax", outputType=2), dtype="i4")
    check(m, tmp_path, outputs=[total, best])


def test_many_inputs_share_bindings(tmp_path):
    m = Model()
    parts = [m.input(integers("i1", 3, 1 + i % 3)) for i in range(19)]
    m.op("CONCATENATION", parts, options("Concatenation", axis=1), dtype="i1")
    assert check(m, tmp_path).max_bindings == 4


def test_more_workgroups_than_one_axis_takes(build):
    program = build("""
    func.func @main(%a: <4100x1xi8>, %b: <4096xi8>) -> <4100x4096xi8> {
      %0 = graph.add %a, %b : (<4100x1xi8>, <4096xi8>) -> <4100x4096xi8>
      return %0 : <4100x4096xi8>
    }""")
    a, b = integers("i1", 4100, 1), integers("i1", 4096)
    assert program.placement["host_ops"] == 0
    assert np.array_equal(program(a, b), a + b)


def test_independent_kernels_share_a_barrier(tmp_path):
    m = Model()
    x = m.input(reals(40))
    program = check(m, tmp_path, outputs=[m.op(code, [x]) for code in ("EXP", "NEG", "ABS")])
    assert program.parts == [f"upload | {'elementwise ' * 3}| download download download"]


@pytest.mark.parametrize("device", DEVICES)
def test_dense_layer_with_a_32_bit_result(build, device):
    """Each bit is as after a product in float64. 0.5 makes ties, and the last scale saturates."""
    scales = np.array([0.5, 0.7310585786300049, 3.3e-7, 1e-30, 41.123456789, 5e6])
    x, weights = integers("i1", 50, 7), rng.integers(-127, 128, (6, 7), "i1")
    bias = rng.integers(-(2**24), 2**24, 6, "i4")
    types = "(tensor<50x7x!in>, tensor<6x7x!weight>, <6xi32>) -> tensor<50x6x!out>"
    text = f"""
    !in = !quant.uniform<i8:f32, 1.0:3>
    !weight = !quant.uniform<i8:f32:0, {{{", ".join(f"{scale:.17e}" for scale in scales)}}}>
    !out = !quant.uniform<i32:f32, 1.0>
    func.func @main(%x: tensor<50x7x!in>, %b: <6xi32>) -> tensor<50x6x!out> {{
      %w = graph.constant dense<{weights.tolist()}> : <6x7xi8> as tensor<6x7x!weight>
      %0 = graph.dense %x, %w, %b : {types}
      return %0 : tensor<50x6x!out>
    }}"""
    program = build(text, *DEVICES[device])
    assert program.placement["host_ops"] == 0
    exact = ((x.astype(int) - 3) @ weights.T + bias) * scales
    expected = np.clip(np.trunc(exact + np.copysign(0.5, exact)), -(2**31), 2**31 - 1)
    np.testing.assert_array_equal(program(x, bias), expected)


@pytest.mark.parametrize("device", DEVICES)
def test_a_32_bit_result_keeps_its_sign(build, device):
    """With no bias, its sums are widened as they are."""
    x = integers("i1", 40, 2)
    text = """
    !in = !quant.uniform<i8:f32, 1.0:-128>
    !weight = !quant.uniform<i8:f32, 1.0>
    !out = !quant.uniform<i32:f32, 1.0>
    func.func @main(%x: tensor<40x2x!in>) -> tensor<40x1x!out> {
      %w = graph.constant dense<[[127, -100]]> : <1x2xi8> as tensor<1x2x!weight>
      %0 = graph.dense %x, %w : (tensor<40x2x!in>, tensor<1x2x!weight>) -> tensor<40x1x!out>
      return %0 : tensor<40x1x!out>
    }"""
    expected = (x.astype(int) + 128) @ [[127], [-100]]
    np.testing.assert_array_equal(build(text, *DEVICES[device])(x), expected)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", ["i1", "i4", "u4"])
@pytest.mark.parametrize("wide", ["i8", "u8"])
def test_widened_words_compare_with_constants(build, device, dtype, wide):
    x = integers(dtype, 40)
    x[:3] = 0, 7, np.iinfo(dtype).max
    cast, flags = x.astype(wide), "<40xi1>"
    cases = [
        (op, k) for op in ("lt", "gt", "eq", "ge") for k in (0, 7, 2**31 - 1, 2**32 - 1, 2**40)
    ]
    body = "".join(
        f"""
        %k{i} = graph.constant dense<{k}> : <40xi64> as {type_of(cast)}
        %{i} = graph.compare {op} %wide, %k{i} : ({type_of(cast)}, {type_of(cast)}) -> {flags}"""
        for i, (op, k) in enumerate(cases)
    )
    program = build(
        f"""
        func.func @main(%x: {type_of(x)}) -> <{40 * len(cases)}xi1> {{
          %wide = graph.cast %x : {type_of(x)} to {type_of(cast)} {body}
          %all = graph.concat {", ".join(f"%{i}" for i in range(len(cases)))} axis 0
              : ({", ".join([flags] * len(cases))}) -> <{40 * len(cases)}xi1>
          return %all : <{40 * len(cases)}xi1>
        }}""",
        *DEVICES[device],
    )
    for (op, k), actual in zip(cases, program(x).reshape(-1, 40), strict=True):
        np.testing.assert_array_equal(actual, getattr(cast, f"__{op}__")(k), f"{op} {k}")
