"""Which device a model is compiled for."""

import os
import re

from support import vulkan
from support.tools import DIGITS, call, compile_model, refusal, xlakit

MODEL = DIGITS / "model.tflite"
# Its kernel differs from the baseline's on a device with 64-bit integers.
INT64_MODEL = """
    func.func @main(%x: tensor<64xi64>) -> tensor<64xi64> {
      %0 = graph.neg %x : tensor<64xi64>
      return %0 : tensor<64xi64>
    }"""
NO_DRIVER = {"env": os.environ | {"VK_ICD_FILENAMES": "/nonexistent.json"}}


def test_auto_is_the_listed_description(tmp_path):
    listed = re.search(r"--device-description (.*)", call("xla-run", "--list-devices").stdout)[1]
    model = tmp_path / "model.mlir"
    model.write_text(INT64_MODEL)

    def compiled(*flags):
        return compile_model(model, tmp_path, *vulkan.TARGET, "--device=0", *flags).read_bytes()

    option = "--device-description"
    assert compiled(option, "auto") == compiled(option, listed) != compiled()
    assert compiled(option, "auto,discrete") == compiled(option, f"{listed},discrete")


def test_run_says_which_device_is_missing():
    command = ["run", MODEL, *vulkan.TARGET, "--fill-mode=ones"]
    xlakit(*command)
    assert "no device 9" in refusal(*command, "--device=9")
    assert "install the GPU's" in refusal(*command, **NO_DRIVER)


def test_auto_needs_a_device(tmp_path):
    command = ["compile", MODEL, *vulkan.TARGET, "-o", tmp_path / "model.so"]
    xlakit(*command, **NO_DRIVER)
    assert "'auto' needs a device" in refusal(*command, "--device-description=auto", **NO_DRIVER)
    assert "no device 9" in refusal(*command, "--device-description=auto", "--device=9")
