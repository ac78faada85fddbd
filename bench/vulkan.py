"""Races xlakit on a GPU against LiteRT's GPU accelerator, IREE, and xlakit on the CPU.

For a machine with no compiler, run it with --prepare here, and then with --from there.
That needs only NumPy and LiteRT, and XLAKIT_BUILD set to the folder that has the runtime in lib/.
"""

import argparse
import importlib.util
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import first_result
import gpu_peers
import harness
import numpy as np
from cpu import Case
from harness import Program, Step
from peers import Runner

NETWORKS = "MobileNetV2 EfficientNetB0 ResNet50 Transformer MobileNetV2-int8 UNet ResNeXt".split()
TOLERANCES = {"f32": harness.TOLERANCE, "f16": 2e-2}
# A peer may round as it likes. It leaves the race only for a result that is plainly wrong.
PEER_TOLERANCE = 0.2
# Each way, the copy is of this many of the product's matrices, which no cache holds.
COPIED_MATRICES = 7


def add_compiler_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "models",
        nargs="*",
        help="names in networks.py, or .tflite files; by default, seven networks",
    )
    parser.add_argument("--precision", choices=TOLERANCES, default="f32")
    parser.add_argument("--device-description", help="by default, the device's own")
    parser.add_argument("--tuning", help="a file from 'xlakit tune'")


def get_compiler_flags(options: argparse.Namespace, local: str = "auto") -> list[str]:
    flags = ["--target", "vulkan"]
    # A tuning file has a description of its own.
    if options.device_description is not None or not options.tuning:
        given = options.device_description
        flags += ["--device-description", local if given is None else given]
    if options.precision != "f32":
        flags += ["--precision", options.precision]
    return flags + (["--tuning", options.tuning] if options.tuning else [])


# Preparing


def prepare_peaks(folder: Path, size: int, flags: list[str]) -> None:
    matrix, long = f"tensor<{size}x{size}xf32>", f"tensor<{COPIED_MATRICES * size**2}xf32>"
    functions = {
        "product": (
            f"%x: {matrix}, %y: {matrix}",
            f"graph.matmul %x, %y : ({matrix}, {matrix}) -> {matrix}",
            matrix,
        ),
        "copy": (f"%x: {long}", f"graph.neg %x : {long}", long),
    }
    for name, (arguments, op, result) in functions.items():
        source = folder / f"peak-{name}.mlir"
        source.write_text(
            f"func.func @main({arguments}) -> {result} {{\n%0 = {op}\nreturn %0 : {result}\n}}\n"
        )
        harness.compile_model(source, source.with_suffix(".so"), *flags)


def prepare_iree(model: Path, output: Path, target: str | None) -> None:
    output.unlink(missing_ok=True)
    if not importlib.util.find_spec("iree"):
        return
    try:
        flags = [f"--iree-vulkan-target={target}"] if target else []
        shutil.copyfile(gpu_peers.compile_with_iree(model, flags), output)
    except subprocess.CalledProcessError:
        print(f"note: IREE can't compile {model.stem}", file=sys.stderr)


def prepare(folder: Path, options: argparse.Namespace) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    host = [f"--{name}={value}" for name in ("triple", "cpu") if (value := getattr(options, name))]
    flags = get_compiler_flags(options) + host
    models = [harness.get_model(name) for name in options.models or NETWORKS]
    for model in models:
        if model.resolve() != (folder / model.name).resolve():
            shutil.copyfile(model, folder / model.name)
        harness.compile_model(model, folder / f"{model.stem}.gpu.so", *flags)
        harness.compile_model(model, folder / f"{model.stem}.cpu.so", *host)
        prepare_iree(model, folder / f"{model.stem}.vmfb", options.iree_target)
    prepare_peaks(folder, options.peak_size, flags)
    recipe = {
        "models": [model.name for model in models],
        "flags": flags,
        "precision": options.precision,
        "peak_size": options.peak_size,
    }
    (folder / "recipe.json").write_text(json.dumps(recipe))


# Racing


@dataclass
class Peak:
    """What a large product and a large copy reach, in each second."""

    flops: float
    bytes: float

    def get_share(self, step: Step) -> float:
        """Of whichever of the two the step comes nearer to."""
        return max(step.flops / self.flops, step.bytes / self.bytes) / max(step.seconds, 1e-9)


@dataclass
class Result:
    name: str
    # For each runner, its milliseconds in each round.
    times: dict[str, list[float]]
    steps: list[Step]
    # To the first result: cold, with the cache, and LiteRT's.
    delays: list[float]

    def get_ratios(self, *rivals: str) -> list[float]:
        """Returns the speed over the fastest of `rivals` in each round, if any ran."""
        theirs = [self.times[name] for name in rivals if name in self.times]
        best = min(theirs, key=statistics.median, default=[])
        return [b / a for a, b in zip(self.times["xlakit"], best, strict=False)]


def is_kernel(step: Step) -> bool:
    return step.kind not in ("upload", "download", "copy")


def measure_peak(folder: Path, size: int) -> tuple[str, Peak]:
    """Also returns the device's name."""
    matrix = np.random.default_rng(0).uniform(-1, 1, (size, size)).astype(np.float32)
    seconds = []
    for name, inputs in (
        ("product", [matrix] * 2),
        ("copy", [np.tile(matrix.ravel(), COPIED_MATRICES)]),
    ):
        program = Program(folder / f"peak-{name}.so", inputs, 1, 1)
        seconds.append(sum(step.seconds for step in program.profile(5) if is_kernel(step)))
        device = program.get_device()
        program.close()
    return device, Peak(2 * size**3 / seconds[0], 2 * COPIED_MATRICES * matrix.nbytes / seconds[1])


def is_right(peer: str, runner: Runner, case: Case) -> bool:
    try:
        for actual, expected in zip(runner.get_outputs(), case.expected, strict=True):
            harness.require_agreement(actual.astype(float), expected.astype(float), PEER_TOLERANCE)
    except SystemExit as problem:
        print(f"note: {peer} is left out for {case.name}: {problem}", file=sys.stderr)
        return False
    return True


def choose_litert(case: Case, precision: str) -> tuple[Runner | None, dict[str, bool]]:
    """Returns its fastest way, with the settings of that."""
    ways: list[tuple[float, Runner | None, dict[str, bool]]] = [(float("inf"), None, {})]
    for settings in gpu_peers.list_litert_settings(precision, case.kind != "float32"):
        try:
            runner = gpu_peers.load_litert(case.model, case.inputs, case.expected, **settings)
        except RuntimeError as problem:
            print(f"note: LiteRT's GPU refuses {case.name}: {problem}", file=sys.stderr)
            continue
        if is_right(f"LiteRT with {settings}", runner, case):
            ((time,),) = harness.time_interleaved([runner.run], 1, least=2, settle=False)
            ways.append((time, runner, settings))
    return min(ways, key=lambda way: way[0])[1:]


def measure_delays(case: Case, compiled: Path, litert: dict[str, bool]) -> list[float]:
    with tempfile.TemporaryDirectory() as cache:
        delays = [first_result.measure(case, compiled, cache) for _ in ("cold", "warm")]
    return delays + ([first_result.measure(case, case.model, "", litert)] if litert else [])


def race(case: Case, folder: Path, precision: str, options: argparse.Namespace) -> Result:
    count = len(case.expected)
    gpu = Program(folder / f"{case.name}.gpu.so", case.inputs, count, 1)
    cpu = Program(folder / f"{case.name}.cpu.so", case.inputs, count, 0)
    for program, tolerance in (gpu, TOLERANCES[precision]), (cpu, harness.TOLERANCE):
        program()
        case.check([program.get_output(i) for i in range(count)], tolerance)
    runners: dict[str, Any] = {"xlakit": gpu, "CPU": cpu}
    litert, settings = choose_litert(case, precision)
    if litert:
        runners["LiteRT"] = litert.run
    module = folder / f"{case.name}.vmfb"
    if count == 1 and module.exists() and importlib.util.find_spec("iree"):
        iree = gpu_peers.load_iree(module, case.inputs, gpu.get_device().rpartition(",")[0])
        if is_right("IREE", iree, case):
            runners["IREE"] = iree.run

    times = harness.time_interleaved(list(runners.values()), options.rounds, options.runs)
    steps = gpu.profile(options.rounds)
    gpu.close()
    cpu.close()
    delays = (
        measure_delays(case, folder / f"{case.name}.gpu.so", settings) if options.delays else []
    )
    return Result(case.name, dict(zip(runners, times, strict=True)), steps, delays)


# Reporting


def print_header(*titles: str) -> None:
    print(f"\n| {' | '.join(titles)} |\n{'|---' * len(titles)}|")


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_kernels(result: Result, peak: Peak, most: int | None) -> None:
    print_header(result.name, "Kind", "µs", "GFLOP/s", "GB/s", "Share of the peak")
    for step in sorted(result.steps, key=lambda step: -step.seconds)[:most]:
        rates = (
            f"{1e-9 * work / max(step.seconds, 1e-9):.0f}" for work in (step.flops, step.bytes)
        )
        share = f"{peak.get_share(step):.0%}" if is_kernel(step) else ""
        print_row(step.node[-48:], step.kind, f"{1e6 * step.seconds:.1f}", *rates, share)


def print_delays(results: list[Result]) -> None:
    print_header("First result, s", "xlakit, cold", "xlakit, with its cache", "LiteRT")
    for result in results:
        print_row(result.name, *[*(f"{delay:.2f}" for delay in result.delays), ""][:3])


def print_times(results: list[Result], peak: Peak) -> None:
    runners = "xlakit", "LiteRT", "IREE", "CPU"
    rivals = {"the fastest peer": ("LiteRT", "IREE"), "the CPU": ("CPU",)}
    titles = [*(f"{name}, ms" for name in runners), *(f"Speed over {name}" for name in rivals)]
    print_header("Model", "Kernels", "Share of the peak", *titles)
    for result in results:
        kernels = list(filter(is_kernel, result.steps))
        share = sum(peak.get_share(step) * step.seconds for step in kernels)
        share /= max(sum(step.seconds for step in kernels), 1e-9)
        columns = [(result.times.get(name, []), 3) for name in runners]
        columns += [(result.get_ratios(*names), 2) for names in rivals.values()]
        cells = (harness.describe(values, digits) if values else "" for values, digits in columns)
        print_row(result.name, len(kernels), f"{share:.0%}", *cells)
    print()
    for title, names in rivals.items():
        ratios = {
            result.name: statistics.median(values)
            for result in results
            if (values := result.get_ratios(*names))
        }
        if ratios:
            worst = min(ratios, key=ratios.__getitem__)
            print(
                f"Over {title}, on {len(ratios)} of {len(results)} models: a geometric mean of"
                f" {statistics.geometric_mean(ratios.values()):.2f},"
                f" and at worst {ratios[worst]:.2f} ({worst})"
            )


def run(folder: Path, options: argparse.Namespace) -> None:
    recipe = json.loads((folder / "recipe.json").read_text())
    device, peak = measure_peak(folder, recipe["peak_size"])
    results = []
    for name in options.models or [folder / name for name in recipe["models"]]:
        model = Path(name) if Path(name).suffix == ".tflite" else folder / f"{name}.tflite"
        results.append(race(Case(str(model)), folder, recipe["precision"], options))
        print_kernels(results[-1], peak, options.kernels)
    print(f"\n{device}; {harness.describe_machine()}\n{' '.join(recipe['flags'])}")
    print(f"Peak: {1e-9 * peak.flops:.0f} GFLOP/s, and {1e-9 * peak.bytes:.0f} GB/s")
    if options.delays:
        print_delays(results)
    print_times(results, peak)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_compiler_options(parser)
    for name in ("--triple", "--cpu"):
        parser.add_argument(name, help="for the compiler, if the race is on another machine")
    parser.add_argument("--iree-target", help="for --iree-vulkan-target, such as ampere")
    parser.add_argument("--peak-size", type=int, default=2048, help="of the large product")
    stage = parser.add_mutually_exclusive_group()
    stage.add_argument("--prepare", type=Path, metavar="FOLDER", help="only compile, into this")
    stage.add_argument(
        "--from", type=Path, metavar="FOLDER", dest="prepared", help="only race what was prepared"
    )
    parser.add_argument("--rounds", type=int, default=5, choices=range(2, 1000), metavar="N")
    parser.add_argument("--runs", type=int, default=4, help="the fewest in a round")
    parser.add_argument("--kernels", type=int, metavar="N", help="list only the N slowest of each")
    parser.add_argument(
        "--no-delays", action="store_false", dest="delays", help="don't time the first result"
    )
    options = parser.parse_args()

    if options.prepare:
        prepare(options.prepare, options)
    elif options.prepared:
        run(options.prepared, options)
    else:
        with tempfile.TemporaryDirectory() as folder:
            prepare(Path(folder), options)
            run(Path(folder), options)


if __name__ == "__main__":
    main()
