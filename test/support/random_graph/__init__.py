"""Random graphs, with NumPy's values for their outputs and a bound on each element's error."""

import os
import platform
import subprocess
from pathlib import Path

import numpy as np

from support.random_graph import samples
from support.random_graph.bounds import PATHS, distance
from support.random_graph.control import CONTROL, PLAIN, through_view
from support.random_graph.graph import FLOAT, INT, LONG, MAX_RANK, Graph
from support.random_graph.layers import block, layer, wide_conv
from support.random_graph.reductions import long_sum
from support.tools import ROOT


def parse_seeds(text):
    """Takes a count, or FIRST:END."""
    return range(*map(int, text.split(":")))


SEEDS = parse_seeds(os.environ.get("XLAKIT_RANDOM_GRAPHS", "20"))
STEPS = [*PLAIN, *[layer] * 18, *CONTROL * 2]
# Those that end the import of a TensorFlow graph. They run before an export.
IMPORT_PASSES = ["refine-shapes", "fold-constants", "graph-fuse-layers"]


def start(g, element, step):
    """Returns an input, or else the result of a step that needs a large one."""
    dynamic_axes = None
    if step is block:
        shape = (g.pick([1, 1, 2]), g.pick([27, 30]), g.pick([23, 29]), g.size())
    elif step is wide_conv:
        shape = (g.pick([1, 1, 2]), g.pick([16, 19]), g.pick([16, 21]), g.pick([32, 35]))
    elif step is through_view:
        shape = [g.pick([2, 3, 5, 9]) for _ in range(g.pick([2, 2, 3, 4]))]
        dynamic_axes = [g.rng.integers(1, len(shape))]
    elif step is long_sum:
        shape = g.pick([(70_001,), (2, 33_000), (4100, 3), (1, 70, 70, 2)])
    else:
        shape = [g.size() for _ in range(g.rng.integers(MAX_RANK + 1))]
        while np.prod(shape) > 3000:
            shape[np.argmax(shape)] //= 3
    x = g.input(g.samples(shape, element), element, dynamic_axes)
    return (step and g.attempt(step, x)) or x


def generate(seed):
    """The periods of the seed's traits share no factor, so that each meets each other one."""
    g = Graph(
        np.random.default_rng(seed),
        kinds=samples.REAL if seed % 13 % 2 else samples.WHOLE,
        is_dynamic=seed % 3 == 2,
        has_empties=seed % 4 == 3,
        has_specials=seed % 5 in (1, 3),
    )
    large = {0: block, 2: long_sum, 4: wide_conv, 6: wide_conv}.get(seed % 7)
    for first in [large, through_view if g.is_dynamic else None]:
        element = g.pick(
            [FLOAT] * 7
            + [g.pick([INT, INT, LONG])] * (first in (None, through_view))
            + [g.grid("i1")] * 2
            + [g.grid("u1")]
        )
        x, count = start(g, element, first), 2 if first else 5
        while count:
            # Mostly a chain, since what has one user is what gets fused.
            if y := g.attempt(g.pick(STEPS), x if g.chance(0.85) else g.pick(g.values)):
                x, count = y, count - 1
    # Nothing is dead, and some outputs have users, or are inputs, constants or repeats.
    g.outputs = [x for x in g.values if x not in g.used] + [g.pick(g.values) for _ in range(2)]
    return g


def target_of(seed, path):
    """Returns the options of `compile`. Some seeds have the narrowest CPU, or the largest GPU."""
    if path == "vulkan":
        large = "storage-buffers=32,int64,discrete" if seed % 11 in (1, 3, 7, 9) else ""
        return {"target": "vulkan", "device_description": large}
    narrowest = "x86-64" if platform.machine() == "x86_64" else "generic"
    return {"cpu": narrowest} if seed % 11 in (3, 7) else {}


def flags_of(seed, path):
    options = target_of(seed, path).items()
    return [word for key, value in options for word in (f"--{key.replace('_', '-')}", value)]


def build_kernels(folder):
    library, source = folder / "kernels.so", Path(__file__).with_name("kernels.c")
    flags = ["-shared", "-fPIC", "-I", ROOT / "runtime/include"]
    subprocess.run(["cc", *flags, source, "-o", library], check=True)
    return library


def check_outputs(graph, outputs, path):
    for i, (actual, value) in enumerate(zip(outputs, graph.outputs, strict=True)):
        where = f"output {i}, {value.name}"
        assert (actual.dtype, actual.shape) == (value.element.dtype, value.shape), where
        reals = value.element.load(actual)
        bound = value.error[..., PATHS.index(path) % value.error.shape[-1]]
        with np.errstate(all="ignore"):
            is_wrong = ~(np.isnan(bound) | (distance(reals, value.array) <= bound))
        if is_wrong.any():
            at = tuple(np.argwhere(is_wrong)[0].tolist())
            raise AssertionError(
                f"{where}: {is_wrong.sum()} of {is_wrong.size} elements are wrong; that at {at} "
                f"is {reals[at]:.9g}, not {value.array[at]:.9g} within {bound[at]:.2g}"
            )
