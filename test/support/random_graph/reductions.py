"""Steps that combine elements along axes."""

import numpy as np

from support.random_graph.bounds import (
    EPSILON,
    each_path,
    everywhere,
    magnitude,
    monotone,
    summed,
    unknown,
)
from support.random_graph.functions import ULPS
from support.random_graph.graph import BOOL, FLOAT, HALF, INT, NUMBERS, names, need, types
from support.random_graph.movement import some_axes


def reduce(g, x, axes=None, kind=None):
    axes, keep = axes or some_axes(g, x), g.chance(0.5)
    count = int(np.prod([x.shape[axis] for axis in axes]))
    kind = kind or g.pick(["min", "max", *["sum", "sum", "mean"] * (x.element != BOOL)])
    need(count or kind == "sum")
    need(kind != "mean" or x.element.is_float or x.element.scale)
    syntax = f"reduce {kind} {{}} axes {axes}" + " keep_dims" * keep
    element = g.mostly(x.element)
    if kind in ("min", "max"):
        extreme = monotone(lambda a: getattr(a, kind)(tuple(axes), keepdims=keep), x)
        return g.op(syntax, [x], *extreme, element)
    total, error = summed(lambda a: a.sum(tuple(axes), keepdims=keep), count, x)
    divisor, ulps = (count, 4 if element == FLOAT else 1) if kind == "mean" else (1, 0)
    # Quantized ones are scaled in ways that differ by a step.
    error = error / divisor + x.element.scale
    return g.op(syntax, [x], total / divisor, error, element, ulps=ulps)


def long_sum(g, x):
    """Along the longest axes. One of float16 must round only its result."""
    axes = [axis for axis, size in enumerate(x.shape) if size == max(x.shape)]
    kind = g.pick(["sum", "mean"])
    if x.element != FLOAT or g.chance(0.6):
        return reduce(g, x, axes, kind)
    with g.region():
        y = reduce(g, g.op("cast {}", [x], x.array, x.error, HALF, ulps=0), axes, kind)
    return g.op("cast {}", [y], y.array, y.error, FLOAT)


def position_of_extreme(g, x):
    """The first of equal ones wins."""
    need(x.element != BOOL)
    axis, (name, sign) = g.pick(some_axes(g, x)), g.pick([("min", -1), ("max", 1)])
    need(x.shape[axis])
    scores = sign * x.array

    def bound(error):
        rivals = scores + error >= (scores - error).max(axis, keepdims=True)
        is_close = (rivals.sum(axis) > 1) & (rivals & (error > 0)).any(axis)
        return unknown(is_close | np.isnan(scores + error).any(axis))

    error = each_path(bound, x.error)
    return g.op(f"arg_{name} {{}} axis {axis}", [x], scores.argmax(axis), error, INT)


def top(g, x):
    """Equal ones keep their order."""
    need(x.element != BOOL and x.rank and x.array.size)
    need(x.is_exact and not np.isnan(x.array).any())
    k = g.indices(min(g.pick([1, 2, 5]), x.shape[-1]))
    order = np.argsort(-x.array, -1, "stable")[..., : k.array]
    shape = g.result_shape(order.shape)
    values = g.declare(shape, x.element, np.take_along_axis(x.array, order, -1))
    results = [values, g.declare(shape, INT, order)]
    signature = f"({types([x, k])}) -> ({types(results)})"
    g.lines.append(f"{names(results)} = graph.top_k {names([x, k])} : {signature}")
    g.used.append(x)
    return g.pick(results)


def scan(g, x):
    need(x.element in NUMBERS)
    axis, backward = g.pick(some_axes(g, x)), g.chance(0.5)
    flips = [axis] * backward
    sums = summed(lambda a: np.flip(np.flip(a, flips).cumsum(axis), flips), x.shape[axis], x)
    return g.op(f"scan sum {{}} axis {axis}" + " reverse" * backward, [x], *sums, ulps=0)


def softmax(g, x):
    need((x.element == FLOAT or x.element.scale) and x.rank and x.shape[-1])
    shifted = x.array - x.array.max(-1, keepdims=True)
    logs = shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))
    rounding = EPSILON * (2 * magnitude(shifted) + x.shape[-1] + ULPS)
    error = x.error + x.error.max(-2, keepdims=True) + everywhere(rounding)
    if g.chance(0.5):
        return g.op("log_softmax {}", [x], logs, error + x.element.scale, ulps=0)
    error = np.exp(everywhere(logs) + error) - everywhere(np.exp(logs))
    return g.op("softmax {}", [x], np.exp(logs), error + x.element.scale, ulps=ULPS)


REDUCTIONS = [reduce, reduce, position_of_extreme, top, scan, softmax, softmax]
