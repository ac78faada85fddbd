"""Times a new process from loading a model to its first result on a GPU."""

import os
import pickle
import subprocess
import sys
import time
from pathlib import Path

import gpu_peers
import harness
from cpu import Case

# So that a cold start is one, and a warm one owes its time to xlakit's cache alone.
NO_DRIVER_CACHES = {"MESA_SHADER_CACHE_DISABLE": "true", "__GL_SHADER_DISK_CACHE": "0"}


def measure(case: Case, model: Path, cache: str, litert: dict[str, bool] | None = None) -> float:
    """Returns seconds: of xlakit with that cache of pipelines, or of LiteRT with those settings."""
    done = subprocess.run(
        [sys.executable, __file__],
        input=pickle.dumps((model, case.inputs, case.expected, litert)),
        env=os.environ | NO_DRIVER_CACHES | {"XLAKIT_PIPELINE_CACHE": cache},
        stdout=subprocess.PIPE,
        check=True,
    )
    return float(done.stdout.splitlines()[-1])


def main() -> None:
    model, inputs, outputs, litert = pickle.load(sys.stdin.buffer)
    start = time.perf_counter()
    if litert:
        gpu_peers.load_litert(model, inputs, outputs, **litert).run()
    else:
        harness.Program(model, inputs, len(outputs), 1)()
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
