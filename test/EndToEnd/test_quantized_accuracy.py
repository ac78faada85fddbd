"""No quantized op is further from the real value than it is in LiteRT as users run it."""

import numpy as np
import pytest
from support import vulkan
from support.mlir import Program
from support.quantized_grid import TYPES
from support.quantized_reals import FAMILIES, Known
from support.tflite import run_litert
from support.tools import PATHS, run

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
# What float32 may add to a value next to a tie, in steps.
SLACK = 0.02


@pytest.mark.parametrize("flags", [[], vulkan.TARGET], ids=["tuned", "vulkan"])
@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("family", FAMILIES)
def test_as_near_as_litert(family, dtype, flags, tmp_path):
    model = Known(dtype)
    cases = list(family(model))
    # XNNPACK leaves an operator alone unless the file has its result's shape.
    for _, tensor, real in cases:
        model.graph.tensors[tensor].shape = list(real.shape)
    file = model.save(tmp_path, [tensor for _, tensor, _ in cases])
    theirs = run_litert(file, model.feeds, kernels="AUTO")
    ours, worse = run(file, tmp_path, model.feeds, *flags), {}
    for case, tensor, real in cases:
        key, expected = model.graph.tensors[tensor].name, model.stored(tensor, real)
        error, allowed = (np.abs(each[key] - expected).max() for each in (ours, theirs))
        if case.startswith("resize"):
            # LiteRT drifts too on int16. Half a step is the rounding; the rest is from
            # positions in float32, below 512, between pixels that may span the whole type.
            allowed = min(allowed, 0.5 + 2.0 ** (model.limits.bits - 14))
        if error > max(allowed, 0.5) + SLACK:
            worse[case] = error, allowed
    assert not worse


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize(("stored", "dtype", "side"), [("u8", "u1", 3100), ("i16", "i2", 700)])
def test_sums_beyond_32_bits(stored, dtype, side, path, tmp_path):
    image, pixel = (f"tensor<1x{n}x{n}x1x!quant.uniform<{stored}:f32, 1.0>>" for n in (side, 1))
    total = f"tensor<1x1x1x1x!quant.uniform<{stored}:f32, {side**2}.0>>"
    text = f"""
    func.func @main(%x: {image}) -> ({pixel}, {total}, {pixel}) {{
      %0 = graph.reduce mean %x axes [1, 2] keep_dims : ({image}) -> {pixel}
      %1 = graph.reduce sum %x axes [1, 2] keep_dims : ({image}) -> {total}
      %2 = graph.avg_pool %x [{side}, {side}] valid : ({image}) -> {pixel}
      return %0, %1, %2 : {pixel}, {total}, {pixel}
    }}"""
    value = np.iinfo(dtype).max - 5
    outputs = Program(text, tmp_path, PATHS[path])(np.full((1, side, side, 1), value, dtype))
    assert [output.item() for output in outputs] == [value] * 3
