"""Runs many random graphs on every path, in one process, which is much cheaper than pytest.

PYTHONPATH=test:build/python python -m support.random_graph FIRST:END [PATH]...
"""

import functools
import os
import sys
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import xlakit

from support.random_graph import (
    IMPORT_PASSES,
    build_kernels,
    check_outputs,
    generate,
    parse_seeds,
    target_of,
)
from support.random_graph.bounds import PATHS
from support.tflite import run_litert

cached = functools.lru_cache(1)(generate)


def check(seed, path, folder, kernels):
    warnings.simplefilter("ignore", xlakit.ModelWarning)
    graph, source = cached(seed), folder / "model.mlir"
    if path == "export":
        passes = ",".join(IMPORT_PASSES)
        source.write_text(xlakit.run_passes(graph.text(has_kernels=False), passes))
        xlakit.load(source).save(folder / "model.tflite")
        outputs = run_litert(folder / "model.tflite", graph.feeds)
    else:
        source.write_text(graph.text())
        program = xlakit.load(source, custom_op_libs=kernels).compile(
            threads=3, optimize=path != "O0", **target_of(seed, path)
        )
        outputs = program.run(graph.feeds)
    check_outputs(graph, outputs.values(), path)


def sweep(seeds, paths, folder):
    """Prints each failure, and returns their count. A worker runs the graphs, as it may crash."""
    failures, kernels, worker = 0, build_kernels(folder), ProcessPoolExecutor(1)
    for seed in seeds:
        for path in paths:
            if error := worker.submit(check, seed, path, folder, kernels).exception():
                failures += 1
                print(f"seed {seed}, {path}: {type(error).__name__}: {error}", flush=True)
            if isinstance(error, BrokenProcessPool):
                worker = ProcessPoolExecutor(1)
        if seed % 100 == 99 or seed == seeds[-1]:
            print(f"{seeds[0]}:{seed + 1} done, with {failures} failures", flush=True)
    worker.shutdown()
    return failures


if __name__ == "__main__":
    # Lavapipe spends far longer on optimizing these shaders than on running them.
    os.environ.setdefault("GALLIVM_PERF", "nopt")
    os.environ.setdefault("MESA_SHADER_CACHE_DISABLE", "true")
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(sweep(parse_seeds(sys.argv[1]), sys.argv[2:] or PATHS, Path(scratch)) > 0)
