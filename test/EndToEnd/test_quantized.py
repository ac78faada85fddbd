"""Quantized operators against LiteRT's reference kernels."""

import numpy as np
import pytest
from support.quantized_grid import QUANTIZED_GRID, Quantized, arithmetic, convolutions, dense
from support.tflite import run_litert
from support.tools import PATHS, export_model, run


@pytest.mark.parametrize("path", [*PATHS, "export"])
@pytest.mark.parametrize(("build", "dtype", "steps"), QUANTIZED_GRID)
def test_steps_from_the_reference(build, dtype, steps, path, tmp_path):
    # The tuned path requantizes bytes in floats.
    if path == "tuned" and dtype != "i2" and build in (convolutions, dense, arithmetic):
        steps = 1
    model = Quantized(dtype)
    file = model.save(tmp_path, list(build(model)))
    if path == "export":
        actual = run_litert(export_model(file, tmp_path), model.feeds, model.runs)
    else:
        actual = run(file, tmp_path, model.feeds, "--repeat", model.runs, *PATHS[path])
    errors = {}
    for name, expected in run_litert(file, model.feeds, model.runs).items():
        assert (actual[name].dtype, actual[name].shape) == (expected.dtype, expected.shape)
        assert len(np.unique(expected)) > 1, name
        errors[name] = int(np.abs(actual[name].astype("i8") - expected).max())
    assert not {name: error for name, error in errors.items() if error > steps}
