"""Compiles GPU kernels that are written by hand."""

import itertools

import numpy as np

from support import vulkan
from support.mlir import Program, type_of
from support.tools import call

GENERATION = """builtin.module(
    vulkan-describe-device{device=DEVICE},
    builtin.module(
        vulkan-choose-schedules, exec-plan-arena, vulkan-generate-kernels,
        builtin.module(
            vulkan-legalize-scalars, convert-gpu-to-spirv,
            spirv.module(spirv-lower-abi-attrs, spirv-update-vce))),
    vulkan-serialize)"""
# Room for any tensor here.
BYTES = 8192
BUFFER = f"memref<{BYTES}xi8>"


def compile_kernels(folder, inputs, result, kernels, description=""):
    """Each kernel is its attributes, and a body that goes from %x0, %x1... to %y."""
    types = [type_of(array) for array in inputs]
    arguments = ", ".join(f"%x{i}: {kind}" for i, kind in enumerate(types))
    results = ", ".join([result] * len(kernels))
    offsets = itertools.count(0, BYTES)
    lines = []

    def stage(name, memory, kind):
        size = 4 * int(np.prod([int(x) for x in kind[len("tensor<") :].split("x")[:-1]]))
        lines.append(f"%{name}s = vulkan.buffer {memory} {next(offsets)} : memref<{size}xi8>")
        lines.append(f"%{name} = memref.alloc() : {BUFFER}")
        return f"memref<{size}xi8>"

    for i, kind in enumerate(types):
        staged = stage(f"in{i}", "input", kind)
        lines.append(f"vulkan.copy %in{i}s, %in{i} : {staged}, {BUFFER}")
    operands = ", ".join(f"%in{i}" for i in range(len(types)))
    for i, (attributes, body) in enumerate(kernels):
        staged = stage(f"out{i}", "output", result)
        lines.append(f"""
            vulkan.kernel({operands}) -> %out{i} {{{attributes}}}
                : ({", ".join([BUFFER] * len(types))}) -> {BUFFER} {{
            ^bb0({arguments}):
              {body}
              vulkan.yield %y : {result}
            }}
            vulkan.copy %out{i}, %out{i}s : {BUFFER}, {staged}""")
    signature = f"({', '.join(types)}) -> ({results})"
    module = f"""
        module attributes {{vulkan.placement = {{gpu = 1, host = []}}}} {{
          func.func @main({arguments}) -> ({results}) {{
            %0:{len(kernels)} = call @part({", ".join(f"%x{i}" for i in range(len(types)))})
                : {signature}
            return {", ".join(f"%0#{i}" for i in range(len(kernels)))} : {results}
          }}
          func.func private @part{signature} attributes {{exec.gpu_part = 0}}
          module @vulkan {{
            func.func @part() {{
              {" ".join(lines)}
              return
            }}
          }}
        }}"""
    pipeline = GENERATION.replace("DEVICE", f'"{description}"')
    host = call("xla-opt", f"--pass-pipeline={pipeline}", input=module).stdout
    program = Program(host, folder, [])
    vulkan.validate(program.compiled)
    return program


def reduce(maps, operands, types, result):
    """Returns ops that sum the products of two operands. `maps` is as for einsum."""
    parts = maps.replace("->", ",").split(",")
    loops = dict.fromkeys(parts[-1] + parts[0])
    indexing = [f"affine_map<({', '.join(loops)}) -> ({', '.join(part)})>" for part in parts]
    kinds = ['"parallel"' if loop in parts[-1] else '"reduction"' for loop in loops]
    return f"""
        %zeros = arith.constant dense<0> : {result}
        %y = linalg.generic {{indexing_maps = [{", ".join(indexing)}],
                              iterator_types = [{", ".join(kinds)}]}}
            ins({operands} : {types}) outs(%zeros : {result}) {{
        ^bb0(%a: i32, %b: i32, %sum: i32):
          %product = arith.muli %a, %b : i32
          %next = arith.addi %sum, %product : i32
          linalg.yield %next : i32
        }} -> {result}"""
