"""Has AMD's own compiler build each kernel, and reports on its code. It needs no GPU.

Mesa's driver for AMD can pose as any chip. It then compiles pipelines, but can run nothing.
"""

import argparse
import importlib
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import harness
import vulkan
from vulkan import print_header, print_row

# A large and a small RDNA2 chip, with their compute units, which the posing driver leaves out.
CHIPS = {"navi21": 80, "vangogh": 8}
LARGE_PRODUCT_FLOPS = 2 * 10**7
LEAST_SHARE = 0.7
MULTIPLY_ADD = re.compile(r"v_(pk_)?(fma|mac|mad)\w*_f(16|32)|v_fma_mix|v_dot")


@dataclass
class Kernel:
    """It is named after the dispatch that gives it the most work."""

    node: str
    kind: str
    flops: int
    # In the driver's words.
    statistics: dict[str, int]
    # Of the instructions in its inner loop, or of all if it has none.
    multiply_adds: float
    has_loop: bool

    def count_spills(self) -> int:
        spilled = self.statistics["Spilled VGPRs"] + self.statistics["Spilled SGPRs"]
        return spilled or self.statistics["Scratch size"]

    def is_large_product(self) -> bool:
        return self.kind == "gemm" and self.flops >= LARGE_PRODUCT_FLOPS


def pose_as(chip: str) -> dict[str, str]:
    drivers = sorted(Path("/usr/share/vulkan/icd.d").glob("radeon_icd*.json"))
    if not drivers:
        raise SystemExit("this needs Mesa's driver for AMD; install mesa-vulkan-drivers")
    files = ":".join(map(str, drivers))
    return os.environ | {
        "VK_ICD_FILENAMES": files,
        "VK_DRIVER_FILES": files,
        "VK_INSTANCE_LAYERS": "",
        "RADV_FORCE_FAMILY": chip,
        "XLAKIT_PIPELINE_CACHE": "",
    }


def describe(chip: str) -> str:
    command = [str(harness.BUILD / "bin/xla-run"), "--list-devices"]
    words = subprocess.check_output(command, env=pose_as(chip), text=True).split()[-1].split(",")
    return ",".join([*(word for word in words if word != "amd"), f"compute-units={CHIPS[chip]}"])


def measure_inner_loop(assembly: str) -> tuple[float, bool]:
    """Takes the innermost loop with the most multiply-adds. Also says whether there is one."""
    instructions: list[str] = []
    labels: dict[str, int] = {}
    loops: dict[int, int] = {}
    for line in assembly.splitlines():
        if label := re.match(r"(BB\d+):", line):
            labels[label[1]] = len(instructions)
        elif line.startswith("\t"):
            instructions.append(line.split()[0])
            if (jump := re.match(r"\ts_c?branch\w* (BB\d+)", line)) and jump[1] in labels:
                loops[labels[jump[1]]] = len(instructions)
    bodies = [
        instructions[start:end]
        for start, end in loops.items()
        if not any(start < other < end for other in loops)
    ]

    def count(body: list[str]) -> int:
        return sum(bool(MULTIPLY_ADD.match(name)) for name in body)

    body = max(filter(count, bodies), key=count, default=instructions)
    return count(body) / len(body), body is not instructions


def examine(compiled: Path, chip: str) -> list[Kernel]:
    # On one CPU, the pipelines are built in their order. The run then fails, for want of memory.
    log = subprocess.run(
        [harness.BUILD / "bin/xla-run", compiled, "--fill-mode=ones"],
        env=pose_as(chip) | {"RADV_DEBUG": "shaders,shaderstats,nocache"},
        preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]),
        capture_output=True,
        text=True,
    ).stderr
    reports = re.findall(r"^disasm:$(.*?)SHADER STATS \*+$(.*?)^\*+$", log, re.M | re.S)
    program = importlib.import_module("support.gpu_program").GPUProgram(compiled)
    if len(reports) != len(program.shaders):
        raise SystemExit(f"the driver did not build every kernel: {log.splitlines()[-1]}")
    commands = sorted((each for part in program.commands for each in part), key=lambda x: x.flops)
    users = {command.kernel: command for command in commands}
    return [
        Kernel(
            users[i].node,
            users[i].kind,
            users[i].flops,
            {name: int(value) for name, value in re.findall(r"^(.+): (\d+)$", numbers, re.M)},
            *measure_inner_loop(assembly),
        )
        for i, (assembly, numbers) in enumerate(reports)
    ]


def print_kernels(title: str, kernels: list[Kernel]) -> None:
    names = "VGPRs", "LDS size", "Subgroups per SIMD", "Instructions"
    print_header(title, "Kind", "MFLOP", *names, "Spills", "Multiply-adds in the inner loop")
    for kernel in kernels:
        numbers = [kernel.flops // 10**6, *(kernel.statistics[name] for name in names)]
        share = f"{kernel.multiply_adds:.0%}" + (
            "" if kernel.has_loop else " of all; it has no loop"
        )
        print_row(kernel.node[-48:], kernel.kind, *numbers, kernel.count_spills(), share)


def summarize(kernels: list[Kernel]) -> list[object]:
    large = [kernel for kernel in kernels if kernel.is_large_product()]
    shares = sorted(kernel.multiply_adds for kernel in large if kernel.has_loop)
    return [
        len(kernels),
        max(kernel.statistics["VGPRs"] for kernel in kernels),
        sum(kernel.count_spills() > 0 for kernel in kernels),
        len(large),
        f"{sum(share >= LEAST_SHARE for share in shares)} of {len(shares)}",
        f"{shares[0]:.0%}, {shares[len(shares) // 2]:.0%}, {shares[-1]:.0%}" if shares else "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    vulkan.add_compiler_options(parser)
    parser.add_argument("--chip", action="append", choices=CHIPS, help="by default, each")
    options = parser.parse_args()
    # The tests have the reader of a model's kernels.
    sys.path.append(str(Path(__file__).resolve().parents[1] / "test"))

    rows = []
    for chip in options.chip or CHIPS:
        flags = vulkan.get_compiler_flags(options, describe(chip))
        for model in map(harness.get_model, options.models or vulkan.NETWORKS):
            with tempfile.NamedTemporaryFile(suffix=".so") as file:
                harness.compile_model(model, Path(file.name), *flags)
                kernels = examine(Path(file.name), chip)
            print_kernels(f"{model.stem} on {chip}", kernels)
            rows.append([model.stem, chip, *summarize(kernels)])
    print_header(
        *("Model", "Chip", "Kernels", "Most VGPRs", "Kernels that spill"),
        "Large products",
        f"Their inner loops with {LEAST_SHARE:.0%} multiply-adds",
        "Least, median and most",
    )
    for row in rows:
        print_row(*row)


if __name__ == "__main__":
    main()
