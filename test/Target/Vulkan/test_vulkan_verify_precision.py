"""What `xlakit verify` says of `--precision f16`."""

import json

import numpy as np
import pytest
from support import vulkan
from support.mlir import constant, expand_types
from support.tflite import run_litert
from support.tools import DIGITS, run, save_inputs, xlakit

HALF = [*vulkan.TARGET, "--precision", "f16"]
MODEL = DIGITS / "model.tflite"
rng = np.random.default_rng(0)
WEIGHTS = rng.normal(size=(32, 32)).astype("f4")
# A result is too large for shared memory, so kernels hand it on as they would in a real model.
PRODUCT = "(<512x32xf32>, <32x32xf32>) -> <512x32xf32>"
SCALED = "(<512x32xf32>, <f32>) -> <512x32xf32>"


def verify(folder, body, x, status):
    """`body` goes from %x and %w to %y."""
    (folder / "model.mlir").write_text(
        expand_types(f"""
        func.func @main(%x: <512x32xf32>) -> <512x32xf32> {{
          %w = {constant(WEIGHTS)}
          {body}
          return %y : <512x32xf32>
        }}""")
    )
    inputs = save_inputs(folder, {"input_0": x.astype("f4")})
    command = ["verify", folder / "model.mlir", "--inputs", inputs]
    xlakit(*command, *vulkan.TARGET)
    printed = xlakit(*command, *HALF, "--json", status=status).stdout
    # The later validation layer says there where it logs.
    report = json.loads(printed[printed.index("{") :])
    return report["divergence"], xlakit(*command, *HALF, status=status).stdout


def test_the_cost_is_the_real_one(tmp_path):
    # Unlike a digit, it leaves the scores far from 0 and 1.
    inputs = {"image": rng.uniform(0, 0.1, (1, 8, 8, 1)).astype("f4")}
    (expected,) = run_litert(MODEL, inputs).values()
    (actual,) = run(MODEL, tmp_path, inputs, *HALF).values()
    command = ["verify", MODEL, "--inputs", save_inputs(tmp_path, inputs), *HALF]
    (output,) = json.loads(xlakit(*command, "--json").stdout)["outputs"]
    assert output["error"] == pytest.approx(np.abs(actual - expected).max(), abs=1e-6)
    assert 1e-5 < output["error"] < 5e-3
    assert output["largest"] == pytest.approx(expected.max(), rel=1e-5)
    xlakit(*command, "--tolerance=1e-5", status=1)


def test_the_first_factor_that_overflows_is_named(tmp_path, monkeypatch):
    """Only for matrix units is a factor rounded that no kernel stores."""
    vulkan.use_newer_driver(monkeypatch)
    body = f"""
        %large = graph.constant dense<1.0e5> : <f32>
        %0 = graph.matmul %x, %w : {PRODUCT} loc("fine")
        %1 = graph.mul %0, %large : {SCALED} loc("scaled")
        %2 = graph.abs %1 : <512x32xf32> loc("passed on")
        %y = graph.matmul %2, %w : {PRODUCT} loc("reader")"""
    x = rng.normal(size=(512, 32))
    divergence, text = verify(tmp_path, body, x, status=1)
    assert (divergence["overflow"]["name"], divergence["nodes"]) == ("scaled", ["reader"])
    assert divergence["overflow"]["max"] == pytest.approx(1e5 * (x @ WEIGHTS).max(), rel=1e-4)
    assert "'scaled' is the first to overflow float16" in text


def test_a_stored_tensor_that_overflows_is_named(tmp_path):
    """No product reads it, so each node is right alone."""
    body = f"""
        %0 = graph.matmul %x, %w : {PRODUCT} loc("large")
        %y = graph.scan sum %0 axis 0 : (<512x32xf32>) -> <512x32xf32> loc("y")"""
    divergence, _ = verify(tmp_path, body, rng.uniform(-3e4, 3e4, (512, 32)), status=1)
    assert (divergence["overflow"]["name"], divergence["only_when_fused"]) == ("large", True)


def test_an_input_that_overflows_is_named(tmp_path, monkeypatch):
    vulkan.use_newer_driver(monkeypatch)
    body = f'%y = graph.matmul %x, %w : {PRODUCT} loc("y")'
    divergence, _ = verify(tmp_path, body, rng.uniform(0, 1e6, (512, 32)), status=1)
    assert divergence["overflow"]["name"] == "input_0"


def test_a_large_value_inside_a_kernel_is_not(tmp_path):
    body = f"""
        %large = graph.constant dense<1.0e6> : <f32>
        %0 = graph.mul %x, %large : {SCALED} loc("scaled")
        %1 = graph.tanh %0 : <512x32xf32> loc("tamed")
        %y = graph.matmul %1, %w : {PRODUCT} loc("y")"""
    assert verify(tmp_path, body, rng.normal(size=(512, 32)), status=0)[0] is None


def test_f16_needs_the_gpu():
    assert "needs --target vulkan" in xlakit("verify", MODEL, "--precision=f16", status=2).stderr
    xlakit("verify", MODEL, "--precision=f32")
