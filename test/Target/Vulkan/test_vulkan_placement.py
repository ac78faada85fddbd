"""Models that need both the host and the GPU."""

import numpy as np
import pytest
from support import vulkan
from support.tools import BUILD, DIGITS, assert_matches, refusal, run, xlakit

x = np.linspace(-1, 1, 40, dtype="f4")


def reasons(program):
    return {entry["reason"]: entry["ops"] for entry in program.placement["host_reasons"]}


def transfers(program):
    return [(part.count("upload"), part.count("download")) for part in program.gpu.parts]


def test_float64_between_two_parts(build):
    program = build("""
    func.func @main(%x: <40xf32>) -> <40xf32> {
      %0 = graph.exp %x : <40xf32>
      %1 = graph.cast %0 : <40xf32> to <40xf64> loc("widen")
      %kept = graph.neg %x : <40xf32>
      %2 = graph.sqrt %1 : <40xf64>
      %3 = graph.cast %2 : <40xf64> to <40xf32>
      %4 = graph.add %3, %kept : <40xf32>
      %5 = graph.mul %4, %x : <40xf32>
      return %5 : <40xf32>
    }""")
    assert program.placement["host_reasons"] == [
        {"reason": "float64", "ops": 3, "first_node": "widen"}
    ]
    assert transfers(program) == [(1, 1), (1, 1)]
    assert_matches(program(x), (np.sqrt(np.exp(x)) - x) * x)


def test_custom_op_between_two_parts(build, tmp_path):
    program = build("""
    func.func @main(%x: <40xf32>) -> <40xf32> {
      %0 = graph.exp %x : <40xf32>
      %1 = graph.custom "Halve"(%0) : (<40xf32>) -> <40xf32>
      %2 = graph.add %1, %0 : <40xf32>
      return %2 : <40xf32>
    }""")
    assert reasons(program) == {"a custom op": 1}
    assert transfers(program) == [(1, 1), (1, 1)]
    kernels = ["--custom-op-lib", BUILD / "test/kernels.so"]
    actual = run(program.compiled, tmp_path, {"input_0": x}, *kernels)
    assert_matches(actual["output_0"], 1.5 * np.exp(x))


LOOP = """
func.func @main(%n: <i32>, %x: <40xf32>, %w: <40xf32>) -> (<40xf32>, <40xf32>) {{
  %zero = graph.constant dense<0> : <i32>
  %one = graph.constant dense<1> : <i32>
  %0:3 = graph.while(%zero, %x, %w) : (<i32>, <40xf32>, <40xf32>) -> (<i32>, <40xf32>, <40xf32>) {{
  ^bb0(%i: <i32>, %a: <40xf32>, %b: <40xf32>):
    %more = graph.compare lt %i, %n : (<i32>, <i32>) -> <i1>
    graph.yield %more : <i1>
  }} do {{
  ^bb0(%i: <i32>, %a: <40xf32>, %b: <40xf32>):
    %next = graph.add %i, %one : <i32>
    {body}
    graph.yield %next, %c, %d : <i32>, <40xf32>, <40xf32>
  }}
  return %0#1, %0#2 : <40xf32>, <40xf32>
}}"""


def test_carries_stay_on_the_device(build):
    body = """
    %c = graph.mul %b, %w : <40xf32>
    %d = graph.add %a, %b : <40xf32>"""
    program = build(LOOP.format(body=body))
    assert reasons(program) == {"control flow": 1, "scalars and shapes beside other host work": 2}
    assert sorted(transfers(program)) == [(0, 0), (0, 2), (2, 0)]
    for trips in (0, 3):
        a, b = x, x + 1
        for _ in range(trips):
            a, b = b * (x + 1), a + b
        for actual, expected in zip(program(np.int32(trips), x, x + 1), (a, b), strict=True):
            assert_matches(actual, expected)


def test_carry_is_read_after_its_next_value_exists(build):
    body = """
    %c = graph.neg %a : <40xf32>
    %wide = graph.cast %c : <40xf32> to <40xf64>
    %twice = graph.add %wide, %wide : <40xf64>
    %back = graph.cast %twice : <40xf64> to <40xf32>
    %sum = graph.add %back, %a : <40xf32>
    %d = graph.add %sum, %b : <40xf32>"""
    program = build(LOOP.format(body=body))
    for actual, expected in zip(program(np.int32(3), x, x + 1), (-x, x * 0 + 1), strict=True):
        assert_matches(actual, expected)


def test_slice_at_the_counter(build):
    body = """
    %shape = graph.constant dense<1> : <1xi32>
    %at = graph.reshape %i, %shape : (<i32>, <1xi32>) -> <1xi32>
    %one_of = graph.slice %w, %at, %shape : (<40xf32>, <1xi32>, <1xi32>) -> <1xf32> loc("take")
    %c = graph.add %a, %one_of : (<40xf32>, <1xf32>) -> <40xf32>
    %sum = graph.add %one_of, %one_of : <1xf32>
    %d = graph.update_slice %b, %sum, %at : (<40xf32>, <1xf32>, <1xi32>) -> <40xf32>"""
    program = build(LOOP.format(body=body))
    assert set(reasons(program)) == {"control flow", "scalars and shapes beside other host work"}
    a, b = program(np.int32(5), x, x)
    assert_matches(a, x + x[:5].sum())
    assert_matches(b, np.append(2 * x[:5], x[5:]))
    assert "node 'take'" in program.error(np.int32(41), x, x)


def test_dynamic_model_needs_no_device(build, monkeypatch):
    program = build("""
    func.func @main(%x: <?xf32>) -> <?xf32> {
      %0 = graph.neg %x : <?xf32>
      return %0 : <?xf32>
    }""")
    assert reasons(program) == {"a shape that is known only at run time": 1}
    monkeypatch.setenv("VK_ICD_FILENAMES", "/nonexistent.json")
    assert_matches(program(x), -x)


@pytest.mark.parametrize(("limit", "host_ops"), [(2**27, 1), (2**28, 0)])
def test_tensor_beyond_a_buffer(build, limit, host_ops):
    program = build(
        """
        func.func @main(%x: <40000000xf32>) -> <40000000xf32> {
          %0 = graph.neg %x : <40000000xf32>
          return %0 : <40000000xf32>
        }""",
        f"--device-description=buffer-bytes={limit}",
    )
    assert program.placement["host_ops"] == host_ops


def test_compile_and_run_say_where_ops_run(tmp_path):
    model, compiled = DIGITS / "model.tflite", tmp_path / "model.so"
    placement = vulkan.place(model)
    line = (
        f"{placement['gpu_ops']} ops on the GPU, in 1 part and {placement['dispatches']} "
        "dispatches; 0 on the host\n"
    )
    assert xlakit("compile", model, *vulkan.TARGET, "-o", compiled).stderr == line
    assert xlakit("inspect", model, *vulkan.TARGET).stdout.endswith(line)
    done = xlakit("run", compiled, "--inputs", DIGITS / "seven.npy", "--print-top", 1)
    assert done.stderr.startswith("device: ")
    assert done.stderr.endswith(line)
    assert done.stdout.splitlines()[1].split()[0] == "7"


def test_wrong_options():
    inspect = ["inspect", DIGITS / "model.tflite"]
    for description in ("storage-buffers=3", "int64,fp16", "buffer-bytes=much"):
        error = refusal(*inspect, *vulkan.TARGET, "--device-description", description)
        assert f"the device description has '{description.split(',')[-1]}'" in error
    assert "--target vulkan" in xlakit(*inspect, "--device-description", "int64", status=2).stderr
    assert "only on the CPU" in xlakit("run", inspect[1], *vulkan.TARGET, "-O0", status=2).stderr
