"""The default schedules give a large GPU enough to do."""

import math
import re

import numpy as np
import pytest
from support.mlir import expand_types
from support.tools import call

UNITS = 132


def draw_layer(rng):
    """Returns a convolution of over ten million terms, and the terms of one sum."""
    side, taps = rng.choice([1, 7, 13, 14, 28, 57]), rng.choice([1, 3])
    inputs, outputs = rng.choice([24, 96, 250, 512, 1000, 4096], 2)
    if side**2 * taps**2 * inputs * outputs <= 10**7:
        return draw_layer(rng)
    x, y = (f"<1x{side}x{side}x{channels}xf32>" for channels in (inputs, outputs))
    weights = f"<{outputs}x{taps}x{taps}x{inputs}xf32>"
    text = f"""
    func.func @main(%x: {x}, %w: {weights}) -> {y} {{
      %0 = graph.conv2d %x, %w same : ({x}, {weights}) -> {y}
      return %0 : {y}
    }}"""
    return expand_types(text), taps**2 * inputs


@pytest.mark.parametrize("seed", range(24))
def test_many_workgroups_or_short_sums(seed):
    text, depth = draw_layer(np.random.default_rng(seed))
    passes = [f"describe-device=device=nvidia,compute-units={UNITS}", "from-graph", "form-kernels"]
    flags = [f"--vulkan-{name}" for name in (*passes, "choose-schedules")]
    first = re.search(r"schedule<(.*?)>", call("xla-opt", *flags, input=text).stdout)[1]
    fields = dict(re.findall(r"(\w+) = (\d+)", first))

    def get(name):
        return int(fields.get(name, 1))

    down = math.ceil(get("rows") / get("height") / get("block_height"))
    across = math.ceil(get("columns") / get("width") / get("block_width"))
    # Each part of a sum that workgroups share is a batch.
    terms = depth / get("batches") / get("splits")
    assert get("batches") * down * across >= 2 * UNITS or terms <= 128, first
