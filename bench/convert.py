"""Converts a ResNet-50 SavedModel to .tflite, with xlakit and with TensorFlow's converter.

Each is timed as a whole process, in turns. Each result is checked against Keras.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import harness
import numpy as np
from ai_edge_litert.interpreter import Interpreter

THEIRS = """
import pathlib, sys, tensorflow as tf
pathlib.Path(sys.argv[2]).write_bytes(tf.lite.TFLiteConverter.from_saved_model(sys.argv[1]).convert())
"""


def make_saved_model(folder: Path) -> None:
    import networks
    import tensorflow as tf

    model = networks.make_application("ResNet50")
    signature = [tf.TensorSpec((1, *networks.IMAGE), name="input")]
    model.export(str(folder / "model"), input_signature=signature, verbose=False)
    image = networks.make_images()[:1]
    weights = sum(array.nbytes for array in model.get_weights())
    np.savez(folder / "answer.npz", input=image, output=model(image).numpy(), weights=weights)


def measure(command: list[str | Path]) -> tuple[float, float]:
    """Returns the seconds and the peak MB of a process."""
    start = time.perf_counter()
    done = subprocess.run(["time", "-f", "%M", *command], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return time.perf_counter() - start, int(done.stderr.split()[-1]) * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    folder = harness.CACHE / "convert"
    if not (folder / "answer.npz").exists():
        make_saved_model(folder)
    answer = np.load(folder / "answer.npz")

    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "model.tflite")
        xlakit = harness.BUILD / "bin/xlakit"
        commands: dict[str, list[str | Path]] = {
            "xlakit": [xlakit, "convert", folder / "model", "-o", output],
            "TensorFlow": [sys.executable, "-c", THEIRS, folder / "model", output],
        }
        runs: dict[str, list[tuple[float, float]]] = {name: [] for name in commands}
        for _ in range(rounds):
            for name, command in commands.items():
                runs[name].append(measure(command))
                runner = Interpreter(model_content=output.read_bytes()).get_signature_runner(
                    "serving_default"
                )
                [result] = runner(input=answer["input"]).values()
                harness.require_agreement(result, answer["output"])

    print(harness.describe_machine())
    seconds = {name: statistics.median(run[0] for run in each) for name, each in runs.items()}
    for name, each in runs.items():
        times = ", ".join(f"{run[0]:.2f}" for run in each)
        print(f"{name:12} {times} s; peak {max(run[1] for run in each):.0f} MB")
    print(f"xlakit is {seconds['TensorFlow'] / seconds['xlakit']:.1f} times as fast.")
    print(f"The weights are {answer['weights'] / 1e6:.0f} MB.")


if __name__ == "__main__":
    main()
