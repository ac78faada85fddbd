"""Each operator gives LiteRT's numbers, on each path."""

import platform

import pytest
from support.operator_grid import GRID, build_model
from support.tflite import run_litert
from support.tools import PATHS, assert_matches, compile_model, run


def check(name, folder, flags):
    model = build_model(name)
    path = model.save(folder)
    expected = run_litert(path, model.feeds)
    actual = run(compile_model(path, folder, *flags), folder, model.feeds, "--threads", 3)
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
