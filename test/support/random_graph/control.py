"""Steps that are branches and loops, with other steps in them."""

import numpy as np

from support.random_graph.elementwise import ELEMENTWISE
from support.random_graph.functions import MATH
from support.random_graph.graph import BOOL, INT, names, need, types
from support.random_graph.layers import layer
from support.random_graph.movement import MOVEMENT, box, custom, view
from support.random_graph.reductions import REDUCTIONS

MAX_DEPTH = 2


def through_view(g, x):
    """Any step may wrongly take its operand to be dense, and a custom op's kernel must."""
    step = custom if g.chance(0.4) else g.pick([*PLAIN, *[layer] * 18])
    return step(g, g.pick([view, view, box])(g, x))


PLAIN = [*ELEMENTWISE * 2, *MATH, *MOVEMENT, *REDUCTIONS, *[through_view] * 6]


def wander(g, x, fits):
    """Returns the last value that `fits`, of a few steps from `x`."""
    result, mark = x, g.mark()
    for _ in range(g.pick([0, 3, 5, 8])):
        y = g.attempt(g.pick([*PLAIN, *[layer] * 12, *CONTROL]), x) or x
        if fits(y):
            result, mark = y, g.mark()
        elif g.chance(0.7):
            g.undo(mark)
            y = result
        x = y
    g.undo(mark)
    return result


def finish(g, values):
    g.lines += [f"graph.yield {names(values)} : {types(values)}", "}"]
    g.used += values


def branch(g, x):
    need(g.depth < MAX_DEPTH)
    condition = g.operand((), BOOL)
    start, sides = len(g.lines), []
    for opening in ("{", "else {"):
        g.lines.append(opening)
        with g.region():
            sides.append(wander(g, x, lambda y: (y.rank, y.element) == (x.rank, x.element)))
        finish(g, sides[-1:])
    taken = sides[0 if condition.array else 1]
    stated = [y.stated_shape for y in sides]
    shape = [a if a == b else "?" for a, b in zip(*stated, strict=True)]
    need(condition.is_exact)
    y = g.declare(g.result_shape(shape), x.element, taken.array, taken.error)
    g.lines[start] = f"{y.name} = graph.if {condition.name} -> {y.type} {{"
    return y


def loop(g, x):
    """Each trip is built anew from the same random numbers, and must give the same text."""
    need(g.depth < MAX_DEPTH)
    trips = g.pick([0, 1, 2, 3])
    limit = g.pick([g.constant, g.input])(np.array(trips), INT)
    inits = [g.constant(np.array(0), INT), x, g.operand(x.shape, x.element)]
    g.used += inits

    def fits(y):
        return (y.shape, y.element) == (x.shape, x.element) and (g.is_dynamic or "?" not in y.type)

    need(all(map(fits, inits[1:])))

    def take(values):
        shapes = [g.result_shape(v.shape) for v in values]
        return [
            g.declare(shape, v.element, v.array, v.error)
            for v, shape in zip(values, shapes, strict=True)
        ]

    def enter(values):
        carries = take(values)
        g.lines.append(f"^bb0({', '.join(f'{v.name}: {v.type}' for v in carries)}):")
        return carries

    start = len(g.lines)
    g.lines.append("{")
    with g.region():
        i, _, _ = enter(inits)
        finish(g, [g.op("compare lt {}, {}", [i, limit], True, element=BOOL)])
    g.lines.append("do {")
    mark, state, bodies, history = g.mark(), g.rng.bit_generator.state, set(), [inits]
    for _ in range(max(trips, 1)):
        g.undo(mark)
        g.rng.bit_generator.state = state
        with g.region():
            i, a, b = enter(history[-1])
            i = g.op("add {}, {}", [i, g.indices(1)], i.array + 1)
            # The carries may swap places, or be the same value, or come from outside.
            a, b = (wander(g, y, fits) for y in g.pick([(a, b), (a, b), (b, a), (a, a), (b, x)]))
        finish(g, [i, a, b])
        history.append([i, a, b])
        bodies.add(tuple(g.lines[start:]))
    need(len(bodies) == 1)
    results = take(history[trips])
    signature = f"({types(inits)}) -> ({types(results)})"
    g.lines[start] = f"{names(results)} = graph.while({names(inits)}) : {signature} {{"
    return results[1]


CONTROL = [branch, loop]
