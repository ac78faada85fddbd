"""What examples/ ships."""

import shutil
import subprocess

import numpy as np
import pytest
from support.guide import follow
from support.tflite import run_litert
from support.tools import BUILD, DIGITS, PATHS, ROOT, assert_matches, run

SEVEN = np.load(DIGITS / "seven.npy")


@pytest.mark.parametrize("path", PATHS)
def test_demo_predicts_seven(tmp_path, path):
    model = DIGITS / "model.tflite"
    (scores,) = run(model, tmp_path, {"image": SEVEN}, *PATHS[path]).values()
    (expected,) = run_litert(model, {"image": SEVEN}).values()
    assert scores.argmax() == 7
    assert_matches(scores, expected)


@pytest.mark.parametrize(
    "page",
    [
        "guides",
        "commands",
        "tflite",
        "tensorflow",
        "vulkan",
        "tuning",
        "numerics",
        "deploying",
        "tosa",
        "walkthrough",
    ],
)
def test_manual(tmp_path, page):
    follow(f"{page}.md", shutil.copytree(ROOT / "examples", tmp_path / "examples"))


def test_classify(digits, tmp_path):
    def classify(model):
        command = [BUILD / "examples/classify", model, tmp_path / "seven.raw"]
        return subprocess.run(command, capture_output=True, text=True)

    SEVEN.tofile(tmp_path / "seven.raw")
    assert classify(digits).stdout.startswith("class 7, score ")
    refused = classify(DIGITS / "model.tflite")
    assert refused.returncode == 1
    assert "is not a compiled model" in refused.stderr
