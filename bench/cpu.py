"""Times xlakit beside LiteRT with XNNPACK, after checking that their outputs agree."""

import argparse
import hashlib
import importlib.metadata
import subprocess
import sys
import tempfile
from pathlib import Path

import harness
import numpy as np
from ai_edge_litert.interpreter import Interpreter


def get_model(name: str) -> Path:
    if name.endswith(".tflite"):
        return Path(name)
    maker = Path(__file__).with_name("networks.py")
    path = harness.CACHE / f"{name}-{hashlib.sha256(maker.read_bytes()).hexdigest()[:8]}.tflite"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run([sys.executable, maker, name, path], check=True, stdout=subprocess.DEVNULL)
    return path


def compare(model: Path, compiled: Path, threads: int, rounds: int) -> str:
    peer = Interpreter(str(model), num_threads=threads)
    peer.allocate_tensors()
    rng = np.random.default_rng(0)
    inputs = []
    for tensor in peer.get_input_details():
        inputs.append(rng.uniform(-1, 1, tensor["shape"]).astype(tensor["dtype"]))
        peer.set_tensor(tensor["index"], inputs[-1])
    peer.invoke()
    expected = [peer.get_tensor(tensor["index"]) for tensor in peer.get_output_details()]
    program = harness.Program(compiled, inputs, len(expected), threads)
    program()
    error = max(harness.require_agreement(program.get_output(i), x) for i, x in enumerate(expected))

    ours, theirs = harness.time_interleaved([program, peer.invoke], rounds)
    ratios = [b / a for a, b in zip(ours, theirs, strict=True)]
    columns = [harness.describe(ours, 3), harness.describe(theirs, 3), harness.describe(ratios)]
    return " | ".join([*columns, f"{error:.0e}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "models", nargs="*", default=["MobileNetV2"], help="names in keras.applications, or files"
    )
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=20)
    options = parser.parse_args()
    models = {Path(name).stem: get_model(name) for name in options.models}

    print(f"{harness.describe_machine()}; LiteRT {importlib.metadata.version('ai-edge-litert')}\n")
    print("| Model | Compile, s | Threads | xlakit, ms | LiteRT, ms | Speed over LiteRT | Error |")
    print("|---|---|---|---|---|---|---|")
    for name, model in models.items():
        with tempfile.TemporaryDirectory() as folder:
            compiled = Path(folder) / "model.so"
            seconds = harness.compile_model(model, compiled)
            for threads in options.threads:
                row = compare(model, compiled, threads, options.rounds)
                print(f"| {name} | {seconds:.1f} | {threads} | {row} |", flush=True)


if __name__ == "__main__":
    main()
