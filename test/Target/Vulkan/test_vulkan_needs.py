"""What a shader needs of a device is enabled if it is there, and refused by name if not.

The shaders are written by hand, so that each need is tested whether or not a schedule has it.
"""

from functools import reduce

import numpy as np
import pytest
from support import vulkan
from support.mlir import Program
from support.tools import call, find_weights

WORDS = 256
BYTES = f"memref<{4 * WORDS}xi8>"
TENSOR = f"tensor<{WORDS}xi32>"
X = np.random.default_rng(0).integers(-99, 99, WORDS, "i4")


def serialize(
    body,
    needs="",
    threads=128,
    elements=("i32", "i32"),
    shared=0,
    subgroup=0,
    index="%i",
    **options,
):
    """Returns a model of one kernel. `body` has pointers %px and %py to `index`, in each buffer."""
    x, y = (
        f"!spirv.struct<(!spirv.rtarray<{e}, stride={int(e[1:]) // 8}> [0]), Block>"
        for e in elements
    )
    capabilities = ", ".join(["Shader", *(w for w in needs.split() if not w.startswith("SPV"))])
    extensions = ", ".join(w for w in needs.split() if w.startswith("SPV"))
    attributes = f", vulkan.subgroup_size = {subgroup}" if subgroup else ""
    memory = "Vulkan" if "VulkanMemoryModel" in needs else "GLSL450"
    identity = "!spirv.ptr<vector<3xi32>, Input>"
    array = f"!spirv.array<{shared} x vector<4xi32>>"
    variable = f"spirv.GlobalVariable @shared : !spirv.ptr<{array}, Workgroup>"
    module = f"""
    module attributes {{vulkan.placement = {{gpu = 1, host = []}}}} {{
      func.func @main(%x: {TENSOR}) -> {TENSOR} {{
        %y = call @part(%x) : ({TENSOR}) -> {TENSOR}
        return %y : {TENSOR}
      }}
      func.func private @part({TENSOR}) -> {TENSOR} attributes {{exec.gpu_part = 0}}
      module @vulkan {{
        func.func @part() {{
          %in = vulkan.buffer input 0 : {BYTES}
          %out = vulkan.buffer output {4 * WORDS} : {BYTES}
          %x = exec.arena 0 : {BYTES}
          %y = exec.arena {4 * WORDS} : {BYTES}
          vulkan.copy %in, %x : {BYTES}, {BYTES}
          vulkan.dispatch "test" @kernel [{WORDS // threads if index == "%i" else 1}, 1] (%x, %y)
              bindings [0, 1] written_from 1 flops 0 : {BYTES}, {BYTES}
          vulkan.copy %y, %out : {BYTES}, {BYTES}
          return
        }}
        module @kernel attributes {{vulkan.read_only = array<i64: 0>{attributes}}} {{
          spirv.module Logical {memory}
              requires #spirv.vce<v1.3, [{capabilities}], [{extensions}]> {{
            spirv.GlobalVariable @id built_in("GlobalInvocationId") : {identity}
            spirv.GlobalVariable @x bind(0, 0) : !spirv.ptr<{x}, StorageBuffer>
            spirv.GlobalVariable @y bind(0, 1) : !spirv.ptr<{y}, StorageBuffer>
            {variable if shared else ""}
            spirv.func @main() "None" {{
              %0 = spirv.Constant 0 : i32
              %id = spirv.mlir.addressof @id : {identity}
              %ids = spirv.Load "Input" %id : vector<3xi32>
              %i = spirv.CompositeExtract %ids[0 : i32] : vector<3xi32>
              {point("x", x, elements[0], index)}
              {point("y", y, elements[1], index)}
              {body}
              spirv.Return
            }}
            spirv.EntryPoint "GLCompute" @main, @id
            spirv.ExecutionMode @main "LocalSize", {threads}, 1, 1
          }}
        }}
      }}
    }}"""
    return call("xla-opt", "--vulkan-serialize", input=module, **options)


def point(name, buffer, element, index):
    return f"""
        %{name} = spirv.mlir.addressof @{name} : !spirv.ptr<{buffer}, StorageBuffer>
        %p{name} = spirv.AccessChain %{name}[%0, {index}]
            : !spirv.ptr<{buffer}, StorageBuffer>, i32, i32
            -> !spirv.ptr<{element}, StorageBuffer>"""


def elementwise(op, source="i32", result="i32"):
    return f"""
        %a = spirv.Load "StorageBuffer" %px : {source}
        {op}
        spirv.Store "StorageBuffer" %py, %b : {result}"""


def build(folder, *arguments, **options):
    program = Program(serialize(*arguments, **options).stdout, folder, [])
    program.gpu = vulkan.validate(program.compiled)
    return program


@pytest.fixture
def fault(monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", vulkan.FAULTY["LD_LIBRARY_PATH"], prepend=":")
    return lambda name: monkeypatch.setenv("FAULT", name)


def narrow(kind):
    return elementwise(f"""
        %n = spirv.SConvert %a : i32 to {kind}
        %s = spirv.IMul %n, %n : {kind}
        %b = spirv.SConvert %s : {kind} to i32""")


HALVES = (X / 8).astype("f2")
BYTES_OF_X = X.view("i1").reshape(-1, 4).astype("i4")
PADDED_HALVES = np.concatenate([HALVES, HALVES]).view("i4")
# Vulkan's name for each feature, and a kernel that needs it, with an input and its result.
FEATURES = {
    "shaderInt8": (narrow("i8"), "Int8", {}, X, X.astype("i1") ** 2),
    "shaderInt16": (narrow("i16"), "Int16", {}, X, X**2),
    "shaderFloat16": (
        elementwise("""
            %h = spirv.ConvertSToF %a : i32 to f16
            %s = spirv.FAdd %h, %h : f16
            %b = spirv.ConvertFToS %s : f16 to i32"""),
        "Float16",
        {},
        X,
        2 * X,
    ),
    "storageBuffer16BitAccess": (
        elementwise("%b = spirv.FConvert %a : f16 to f32", "f16", "f32"),
        "StorageBuffer16BitAccess",
        {"elements": ("f16", "f32")},
        PADDED_HALVES,
        HALVES.astype("f4").view("i4"),
    ),
    "storageBuffer8BitAccess": (
        elementwise("%b = spirv.SConvert %a : i8 to i32", "i8"),
        "StorageBuffer8BitAccess SPV_KHR_8bit_storage",
        {"elements": ("i8", "i32")},
        X,
        X.view("i1")[:WORDS],
    ),
    "shaderIntegerDotProduct": (
        elementwise("%b = spirv.SDot %a, %a, <PackedVectorFormat4x8Bit> : i32 -> i32"),
        "DotProduct DotProductInput4x8BitPacked SPV_KHR_integer_dot_product",
        {},
        X,
        (BYTES_OF_X**2).sum(1),
    ),
}


@pytest.mark.parametrize("feature", FEATURES)
def test_feature(feature, fault, tmp_path):
    body, needs, options, x, expected = FEATURES[feature]
    program = build(tmp_path, body, needs, **options)
    # As a part of Vulkan 1.3, and as an extension.
    for name in ("none", "vulkan-1.1"):
        fault(name)
        np.testing.assert_array_equal(program(x), expected)
    fault("no-features")
    assert f"({feature}), which 'llvmpipe" in program.error(x)


def test_only_what_is_needed_is_enabled(fault, tmp_path):
    fault("vulkan-1.1")
    program = build(tmp_path, *FEATURES["shaderFloat16"][:2])
    log = call("xla-run", program.compiled, "--fill-mode=ones").stderr.splitlines()
    assert [line for line in log if "extension" in line] == [
        "vulkan: extension VK_KHR_shader_float16_int8"
    ]


def test_limits(fault, tmp_path):
    fault("least-limits")
    copy = elementwise("%b = spirv.IAdd %a, %0 : i32")
    np.testing.assert_array_equal(build(tmp_path, copy, shared=1024)(X), X)
    for options, lack in [
        ({"shared": 1025}, "16400 bytes of shared memory"),
        ({"threads": 256}, "workgroups of 256 threads"),
    ]:
        program = build(tmp_path, copy, **options)
        fault("least-limits")
        assert f"the model needs {lack}, which 'llvmpipe" in program.error(X)
        fault("none")
        np.testing.assert_array_equal(program(X), X)


SUM = "%b = spirv.GroupNonUniformIAdd <Subgroup> <Reduce> %a : i32 -> i32"
SUBGROUPS = "GroupNonUniform GroupNonUniformArithmetic"


@pytest.mark.parametrize("size", [4, 8, 16])
def test_subgroup_size(size, fault, monkeypatch, tmp_path):
    vulkan.use_newer_driver(monkeypatch, size)
    program = build(tmp_path, elementwise(SUM), SUBGROUPS, subgroup=size)
    for name in ("none", "vulkan-1.1"):
        fault(name)
        np.testing.assert_array_equal(program(X), X.reshape(-1, size).sum(1).repeat(size))
    vulkan.use_newer_driver(monkeypatch, 4 if size == 8 else 8)
    assert f"the model needs subgroups of {size} threads, which" in program.error(X)


def test_subgroup_sum_of_wide_numbers(fault, tmp_path):
    body = elementwise("""
        %w = spirv.SConvert %a : i32 to i64
        %s = spirv.GroupNonUniformSMax <Subgroup> <Reduce> %w : i64 -> i64
        %b = spirv.SConvert %s : i64 to i32""")
    x = X[::128].repeat(128)
    np.testing.assert_array_equal(build(tmp_path, body, f"Int64 {SUBGROUPS}")(x), x)


def multiply(rows):
    """Squares the matrix at the start of the input."""
    left, right, total = (
        f"!spirv.coopmatrix<{shape}, Subgroup, Matrix{use}>"
        for shape, use in [(f"{rows}x8xf16", "A"), ("8x8xf16", "B"), (f"{rows}x8xf32", "Acc")]
    )
    first = "!spirv.ptr<f16, StorageBuffer>"
    return f"""
        %8 = spirv.Constant 8 : i32
        %zero = spirv.Constant 0.0 : f32
        %a = spirv.KHR.CooperativeMatrixLoad %px, %8, <RowMajor> : {first}, i32 -> {left}
        %b = spirv.KHR.CooperativeMatrixLoad %px, %8, <RowMajor> : {first}, i32 -> {right}
        %c = spirv.CompositeConstruct %zero : (f32) -> {total}
        %d = spirv.KHR.CooperativeMatrixMulAdd %a, %b, %c : {left}, {right} -> {total}
        spirv.KHR.CooperativeMatrixStore %py, %d, %8, <RowMajor>
            : !spirv.ptr<f32, StorageBuffer>, {total}, i32"""


def test_cooperative_matrices(monkeypatch, tmp_path):
    needs = """Float16 StorageBuffer16BitAccess VulkanMemoryModel CooperativeMatrixKHR
               SPV_KHR_cooperative_matrix SPV_KHR_vulkan_memory_model"""
    options = {"elements": ("f16", "f32"), "threads": 8, "subgroup": 8, "index": "%0"}
    with monkeypatch.context() as newer:
        vulkan.use_newer_driver(newer)
        message = build(tmp_path, multiply(16), needs, **options).error(X)
        assert "needs cooperative matrices of 16x8x8 float16 with float32 sums, which" in message
        program = build(tmp_path, multiply(8), needs, **options)
        square = HALVES[:64].reshape(8, 8).astype("f8")
        result = program(PADDED_HALVES).view("f4")[:64].reshape(8, 8)
        np.testing.assert_array_equal(result, square @ square)
    monkeypatch.setenv("LD_LIBRARY_PATH", vulkan.FAULTY["LD_LIBRARY_PATH"])
    monkeypatch.setenv("FAULT", "no-features")
    assert "needs cooperative matrices (cooperativeMatrix), which" in program.error(X)


def get_checksum(content):
    """As runtime/abi/ElfImage.cpp computes it."""

    def mix(state, word):
        state = (state ^ int(word)) * 0x9E3779B97F4A7C15 % 2**64
        return (state << 29 | state >> 35) % 2**64

    whole = len(content) // 32 * 32
    lanes = np.frombuffer(content[:whole], "u8").reshape(-1, 4).T
    return reduce(mix, [*(reduce(mix, lane, 0) for lane in lanes), *content[whole:]], 0)


def test_feature_of_a_later_release(tmp_path):
    program = build(tmp_path, elementwise("%b = spirv.IAdd %a, %0 : i32"))
    content, weights = bytearray(program.compiled.read_bytes()), find_weights(program.compiled)
    # The highest bit of `Program::features`.
    content[weights.start + 19] |= 0x80
    checksum = get_checksum(content[weights.start : weights.stop - 8])
    content[weights.stop - 8 : weights.stop] = checksum.to_bytes(8, "little")
    program.compiled.write_bytes(content)
    assert "a feature of GPUs that this runtime does not know" in program.error(X)


def test_needs_that_could_not_be_checked():
    assert (
        "can't ask a device for the capability Float64" in serialize("", "Float64", status=1).stderr
    )
    message = serialize("", threads=16, subgroup=32, status=1).stderr
    assert "a workgroup of 16 threads can't be made of full subgroups of 32" in message
