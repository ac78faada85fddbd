"""Each operator gives LiteRT's numbers, on each path and when it is exported."""

import platform

import pytest
from support.operator_grid import GRID, build_model
from support.runtimes import assert_runs_where_it_did
from support.tflite import run_litert
from support.tools import PATHS, assert_matches, compile_model, export_model, run


def check(name, folder, flags):
    model = build_model(name)
    path = model.save(folder)
    kernels = model.kernels if "-O0" in flags else model.default_kernels or model.kernels
    expected = run_litert(path, model.feeds, model.runs, kernels)
    actual = run(
        compile_model(path, folder, *flags),
        folder,
        model.feeds,
        "--threads",
        3,
        "--repeat",
        model.runs,
    )
    assert_all_match(actual, expected)


def assert_all_match(actual, expected):
    assert list(actual) == list(expected)
    for key, array in expected.items():
        assert_matches(actual[key], array)


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("name", GRID)
def test_operator(name, path, tmp_path):
    check(name, tmp_path, PATHS[path])


@pytest.mark.parametrize(
    "name", [x for x in GRID if x.startswith(("CONV", "DEPTHW", "fused", "SOFT"))]
)
def test_narrowest_vectors(name, tmp_path):
    check(name, tmp_path, ["--cpu", "x86-64" if platform.machine() == "x86_64" else "generic"])


@pytest.mark.parametrize("name", GRID)
def test_export(name, tmp_path):
    model = build_model(name)
    path = model.store_shapes(tmp_path)
    exported = export_model(path, tmp_path)
    expected = run_litert(path, model.feeds, model.runs, model.kernels)
    assert_all_match(run_litert(exported, model.feeds, model.runs), expected)
    # An RNN becomes dense layers, whose inputs XNNPACK rounds to bytes in its own way.
    is_rounded = "RNN" in name and any(x.quantization for x in model.graph.tensors)
    tolerance = 2**-5 if is_rounded else 1e-5
    assert_runs_where_it_did(path, exported, model.feeds, expected, model.runs, tolerance)
