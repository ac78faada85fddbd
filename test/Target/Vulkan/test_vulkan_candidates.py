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
LARGE = "--device-description=auto,discrete,compute-units=132,subgroup-arithmetic,integer-dot"
# The flags of each, and the families that they bear on.
TARGETS = {
    "baseline": ([], FAMILIES),
    "large": ([LARGE], FAMILIES),
    "half": (["--precision=f16"], ["convolutions", "products", "rows"]),
    "matrices": ([LARGE, "--precision=f16"], ["convolutions", "products"]),
}
CASES = [(target, family) for target, (_, families) in TARGETS.items() for family in families]


def sort_by_novelty(schedules, rng):
    """Each has as many settings as can be that none before it has."""
    left = {text: set(re.findall(r"\w+ = \w+", text)) for text in rng.permutation(schedules)}
    while left:
        text = max(left, key=lambda text: len(left[text]))
        seen = left.pop(text)
        left = {other: settings - seen for other, settings in left.items()}
        yield str(text)


def assert_agrees(actual, expected, tolerance):
    if expected.dtype == np.int8:
        assert np.abs(actual.astype(int) - expected).max() <= 1
    else:
        assert_matches(actual, expected, tolerance)


@pytest.mark.parametrize(("target", "family"), CASES)
@pytest.mark.parametrize("seed", SEEDS)
def test_candidates_agree_with_the_reference(seed, target, family, tmp_path, monkeypatch):
    monkeypatch.setenv("XLAKIT_PIPELINE_CACHE", "")
    if target == "matrices":
        vulkan.use_newer_driver(monkeypatch)
    layers = Layers([seed, zlib.crc32(f"{family} {target}".encode())])
    FAMILIES[family](layers)
    model, flags = tmp_path / "model.mlir", TARGETS[target][0]
    model.write_text(layers.text())
    expected = run(model, tmp_path, layers.feeds, "-O0")
    kernels, _ = read_bundle(make_bundle(model, tmp_path, *flags, "--candidates=1"))
    assert {kernel["node"] for kernel in kernels} >= set(expected)
    orders = {each["key"]: [*sort_by_novelty(each["schedules"], layers.rng)] for each in kernels}
    longest, features = max(map(len, orders.values())), 0
    for turn in range(longest if COUNT == "all" else min(int(COUNT), longest)):
        chosen = {key: order[turn % len(order)] for key, order in orders.items()}
        tuning = write_tuning(tmp_path / "tuning.json", chosen)
        compiled = tmp_path / "model.so"
        done = xlakit("compile", model, *vulkan.TARGET, *flags, "--tuning", tuning, "-o", compiled)
        assert f"note: {len(kernels)} of {len(kernels)} " in done.stderr
        features |= vulkan.validate(compiled).features
        for name, actual in run(compiled, tmp_path, layers.feeds).items():
            schedules = [chosen[each["key"]] for each in kernels if each["node"] == name]
            # The inputs are exact in float16, but not what goes to another kernel or product.
            rounds = "--precision=f16" in flags and (len(schedules) > 1 or family == "rows")
            try:
                assert_agrees(actual, expected[name], 2e-3 if rounds else 1e-5)
            except AssertionError as error:
                error.add_note(f"{name} of {model}, with {tuning}: {schedules}")
                raise
    # Other seeds may have no sizes that suit them.
    assert features & vulkan.COOPERATIVE_MATRIX or (seed, target) != (0, "matrices")
