"""Random graphs, with NumPy's values for their outputs."""

import os

import numpy as np

from support.random_graph.control import CONTROL
from support.random_graph.elementwise import ELEMENTWISE
from support.random_graph.graph import FLOAT, INT, LONG, MAX_RANK, Graph
from support.random_graph.layers import block, layer, wide_conv
from support.random_graph.movement import MOVEMENT

# A count, or FIRST:END.
SEEDS = range(*map(int, os.environ.get("XLAKIT_RANDOM_GRAPHS", "14").split(":")))
STEPS = [*ELEMENTWISE * 2, *MOVEMENT, *[layer] * 16, *CONTROL * 2]


def start(g, element, kind):
    """Returns an input, or else the result of layers large enough for the tuned path's forms."""
    if kind == "chain":
        shape, step = (g.pick([1, 1, 2]), g.pick([27, 30]), g.pick([23, 29]), g.size()), block
    elif kind == "winograd":
        shape, step = (
            (g.pick([1, 2]), g.pick([12, 15]), g.pick([8, 13]), g.pick([64, 67])),
            wide_conv,
        )
    else:
        shape, step = [g.size() for _ in range(g.rng.integers(MAX_RANK + 1))], None
        while np.prod(shape) > 3000:
            shape[np.argmax(shape)] //= 3
    x = g.input(g.numbers(shape, element), element)
    return (step and g.attempt(step, x)) or x


def generate(seed):
    """The periods of the seed's traits share no factor, so that each meets each other one."""
    g = Graph(
        np.random.default_rng(seed),
        is_dynamic=seed % 3 == 2,
        has_empties=seed % 4 == 3,
        has_specials=seed % 5 in (1, 3),
    )
    for kind in [{0: "chain", 4: "winograd"}.get(seed % 7), None, None]:
        element = g.pick(
            [FLOAT] * 5
            + [g.pick([INT, INT, LONG])] * (not kind)
            + [g.grid("i1")] * 2
            + [g.grid("u1")]
        )
        x, count = start(g, element, kind), 2 if kind else 6
        while count:
            # Mostly a chain, since what has one user is what gets fused.
            if y := g.attempt(g.pick(STEPS), x if g.chance(0.85) else g.pick(g.values)):
                x, count = y, count - 1
    # Nothing is dead, and some outputs have users, or are inputs, constants or repeats.
    g.outputs = [x for x in g.values if x not in g.used] + [g.pick(g.values) for _ in range(2)]
    return g


def check_outputs(graph, outputs, path):
    for i, (actual, value) in enumerate(zip(outputs, graph.outputs, strict=True)):
        expected = value.stored
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), (i, value.name)
        if path not in value.excused:
            np.testing.assert_allclose(
                value.element.load(actual),
                value.array,
                rtol=0,
                atol=value.error,
                err_msg=f"output {i}, {value.name}",
            )
