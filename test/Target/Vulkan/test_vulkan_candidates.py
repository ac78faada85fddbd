"""Whichever schedule tuning picks for a kernel, it gives the numbers of `-O0`.

XLAKIT_CANDIDATES=all tries every schedule, and not a few; XLAKIT_RANDOM_KERNELS gives the seeds.
"""

import os
import re
import zlib

import numpy as np
import pytest
from support import vulkan
from support.random_graph import parse_seeds
from support.random_kernels import FAMILIES, Layers
from support.tools import assert_matches, run, xlakit
from support.tuning import make_bundle, read_bundle, write_tuning

COUNT = os.environ.get("XLAKIT_CANDIDATES", "3")
SEEDS = parse_seeds(os.environ.get("XLAKIT_RANDOM_KERNELS", "1"))
DESCRIPTIONS = {"baseline": "", "large": "auto,discrete,compute-units=132"}


def sort_by_novelty(schedules, rng):
    """Each has as many settings as can be that none before it has."""
    left = {text: set(re.findall(r"\w+ = \w+", text)) for text in rng.permutation(schedules)}
    while left:
        text = max(left, key=lambda text: len(left[text]))
        seen = left.pop(text)
        left = {other: settings - seen for other, settings in left.items()}
        yield str(text)


def assert_agrees(actual, expected):
    if expected.dtype == np.int8:
        assert np.abs(actual.astype(int) - expected).max() <= 1
    else:
        assert_matches(actual, expected)


@pytest.mark.parametrize("description", DESCRIPTIONS)
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("seed", SEEDS)
def test_candidates_agree_with_the_reference(seed, family, description, tmp_path, monkeypatch):
    monkeypatch.setenv("XLAKIT_PIPELINE_CACHE", "")
    layers = Layers([seed, zlib.crc32(f"{family} {description}".encode())])
    FAMILIES[family](layers)
    model, flags = tmp_path / "model.mlir", ["--device-description", DESCRIPTIONS[description]]
    model.write_text(layers.text())
    expected = run(model, tmp_path, layers.feeds, "-O0")
    kernels, _ = read_bundle(make_bundle(model, tmp_path, *flags, "--candidates=1"))
    assert {kernel["node"] for kernel in kernels} >= set(expected)
    orders = {each["key"]: [*sort_by_novelty(each["schedules"], layers.rng)] for each in kernels}
    longest = max(map(len, orders.values()))
    for turn in range(longest if COUNT == "all" else min(int(COUNT), longest)):
        chosen = {key: order[turn % len(order)] for key, order in orders.items()}
        tuning = write_tuning(tmp_path / "tuning.json", chosen)
        compiled = tmp_path / "model.so"
        done = xlakit("compile", model, *vulkan.TARGET, *flags, "--tuning", tuning, "-o", compiled)
        assert f"note: {len(kernels)} of {len(kernels)} " in done.stderr
        vulkan.validate(compiled)
        for name, actual in run(compiled, tmp_path, layers.feeds).items():
            try:
                assert_agrees(actual, expected[name])
            except AssertionError as error:
                schedules = [chosen[each["key"]] for each in kernels if each["node"] == name]
                error.add_note(f"{name} of {model}, with {tuning}: {schedules}")
                raise
