"""Steps that move elements, or combine them along axes."""

import numpy as np

from support.random_graph.elementwise import ELEMENTWISE, broadcast_shape
from support.random_graph.graph import (
    BOOL,
    FLOAT,
    INT,
    MAX_ELEMENTS,
    MAX_RANK,
    NUMBERS,
    largest,
    need,
)


def some_axes(g, x):
    need(x.rank)
    return sorted(g.rng.choice(x.rank, g.rng.integers(x.rank) + 1, replace=False).tolist())


def positions(g, values, is_static=False):
    """Returns indices that are constant, or known only at run time."""
    return g.indices(values) if g.chance(0.5) else g.input(np.array(values), INT, is_static)


def shape_of(g, shape):
    """Returns a constant, or reads the shape from another value."""
    if g.chance(0.5):
        return g.indices(shape)
    other = g.operand(shape, FLOAT)
    return g.literal_op(f"shape {other.name} : ({other.type}) ->", np.array(shape, "i4"))


def reshape_to(g, x, shape):
    stated = list(shape)
    if x.array.size and shape and g.chance(0.6):
        stated[g.pick([0, g.rng.integers(len(shape))])] = -1
    return g.op("reshape {}, {}", [x, g.indices(stated)], x.array.reshape(shape))


def reshape(g, x, rank=None):
    shape = [1] * (g.rng.integers(MAX_RANK + 1) if rank is None else rank)
    need(shape or x.array.size == 1)
    for size in x.shape * bool(shape):
        factor = g.pick([n for n in (1, 2, 3, 4) if size % n == 0])
        for part in (factor, size // factor):
            shape[g.rng.integers(len(shape))] *= part
    return reshape_to(g, x, shape)


def unit_axis(g, x):
    units = [axis for axis, size in enumerate(x.shape) if size == 1]
    if units and g.chance(0.6):
        axis = g.pick(units)
        return g.op(f"squeeze {{}} axes [{axis}]", [x], x.array.squeeze(axis))
    axis = g.rng.integers(x.rank + 1)
    return g.op(f"expand_dims {{}} axes [{axis}]", [x], np.expand_dims(x.array, axis))


def transpose(g, x):
    need(x.rank > 1)
    order = g.rng.permutation(x.rank).tolist()
    return g.op(f"transpose {{}} {order}", [x], x.array.transpose(order))


def reverse(g, x):
    axes = some_axes(g, x)
    return g.op(f"reverse {{}} axes {axes}", [x], np.flip(x.array, axes))


def repeat(g, x):
    if g.chance(0.5):
        need(x.rank)
        counts = [g.pick([1, 1, 2, 3]) for _ in x.shape]
        return g.op("tile {}, {}", [x, g.indices(counts)], np.tile(x.array, counts))
    shape = np.broadcast_shapes(x.shape, broadcast_shape(g, x.shape))
    return g.op("broadcast_to {}, {}", [x, shape_of(g, shape)], np.broadcast_to(x.array, shape))


def pad(g, x):
    need(x.rank)
    amounts = g.rng.choice([0, 0, 1, 2], (x.rank, 2))
    operands = [x, g.indices(amounts)]
    if g.chance(0.2):
        mode = g.pick(["reflect", "symmetric"])
        need(x.array.size and (amounts.max(1) + (mode == "reflect") <= x.shape).all())
        return g.op(f"mirror_pad {{}}, {{}} {mode}", operands, np.pad(x.array, amounts, mode))
    if g.chance(0.6):
        return g.op("pad {}, {}", operands, np.pad(x.array, amounts))
    value = g.operand((), x.element)
    result = np.pad(x.array, amounts, constant_values=value.array)
    return g.op("pad {}, {}, {}", [*operands, value], result)


def concat(g, x):
    axis, parts = g.pick(some_axes(g, x)), [x]
    for _ in range(g.pick([1, 1, 2])):
        shape = list(x.shape)
        shape[axis] = g.pick([shape[axis], g.size()])
        part = g.operand(shape, x.element)
        # A part that is computed can be written in place.
        computed = g.attempt(g.pick(ELEMENTWISE), part)
        fits = computed and (computed.shape, computed.element) == (part.shape, part.element)
        parts.insert(g.rng.integers(len(parts) + 1), computed if fits else part)
    syntax = f"concat {', '.join(['{}'] * len(parts))} axis {axis}"
    return g.op(syntax, parts, np.concatenate([part.array for part in parts], axis))


def choose_box(g, x):
    need(x.rank)
    sizes = [g.pick([n, n, g.rng.integers(n + 1)]) for n in x.shape]
    begin = [g.rng.integers(n - size + 1) for n, size in zip(x.shape, sizes, strict=True)]
    return begin, sizes, tuple(slice(at, at + n) for at, n in zip(begin, sizes, strict=True))


def box(g, x):
    begin, sizes, index = choose_box(g, x)
    return g.op(
        "slice {}, {}, {}", [x, positions(g, begin, True), g.indices(sizes)], x.array[index]
    )


def update(g, x):
    begin, sizes, index = choose_box(g, x)
    part, result = g.operand(sizes, x.element), x.array.copy()
    result[index] = part.array
    return g.op("update_slice {}, {}, {}", [x, part, positions(g, begin, True)], result)


def strided(g, x):
    need(x.rank)
    index, begin, end, strides, masks = [], [], [], [], [0, 0, 0]
    for axis, n in enumerate(x.shape[: g.rng.integers(x.rank) + 1]):
        start, stop = (g.pick([None, None, g.rng.integers(-n - 1, n + 2)]) for _ in "ab")
        shrinks = n > 0 and g.chance(0.1)
        step = 1 if shrinks else g.pick([1, 1, 2, -1, -2, 3])
        if shrinks:
            start, stop = g.rng.integers(-n, n), 0
        index.append(start if shrinks else slice(start, stop, step))
        begin, end, strides = [*begin, start or 0], [*end, stop or 0], [*strides, step]
        for i, is_set in enumerate([start is None, stop is None, shrinks]):
            masks[i] |= is_set << axis
    syntax = f"strided_slice {{}}, {{}}, {{}} strides {strides} "
    syntax += "begin_mask {} end_mask {} shrink_mask {}".format(*masks)
    return g.op(syntax, [x, g.indices(begin), g.indices(end)], x.array[tuple(index)])


def gather(g, x):
    need(x.array.size)
    axis, shape = g.pick(some_axes(g, x)), [g.size() for _ in range(g.rng.integers(3))]
    need(x.array.size // x.shape[axis] * np.prod(shape) <= MAX_ELEMENTS)
    at = g.rng.integers(0, x.shape[axis], shape)
    return g.op(f"gather {{}}, {{}} axis {axis}", [x, positions(g, at)], x.array.take(at, axis))


def scatter(g, x):
    """Or gathers by vectors of indices, which is its reverse."""
    need(x.rank and x.array.size)
    depth = g.rng.integers(x.rank) + 1
    at = g.rng.integers(0, x.shape[:depth], (g.pick([1, 2, 5]), depth))
    taken = x.array[tuple(at.T)]
    if x.element not in (FLOAT, INT) or g.chance(0.5):
        return g.op("gather_nd {}, {}", [x, positions(g, at, True)], taken)
    updates, result = g.operand(taken.shape, x.element), x.array.copy()
    np.add.at(result, tuple(at.T), updates.array)
    return g.op(
        "scatter_nd sum {}, {}, {}", [x, positions(g, at, True), updates], result, gain=len(at)
    )


def reduce(g, x):
    axes, keep = some_axes(g, x), g.chance(0.5)
    count = int(np.prod([x.shape[axis] for axis in axes]))
    kind = g.pick(["min", "max", *["sum", "sum", "mean"] * (x.element != BOOL)])
    need(count or kind == "sum")
    need(kind != "mean" or x.element == FLOAT or x.element.scale)
    result = getattr(x.array, kind)(tuple(axes), keepdims=keep)
    bounds = {}
    if kind in ("sum", "mean"):
        # Quantized ones are scaled in ways that differ by a step.
        terms = largest(getattr(np.nan_to_num(abs(x.array), posinf=0), kind)(tuple(axes)))
        error = x.element.scale or 1e-6 * terms * (kind == "mean")
        bounds = {"terms": terms, "error": error, "gain": count if kind == "sum" else 1}
    syntax = f"reduce {kind} {{}} axes {axes}" + " keep_dims" * keep
    return g.op(syntax, [x], result, g.mostly(x.element), **bounds)


def position_of_extreme(g, x):
    need(x.element != BOOL and x.is_finite and not x.error)
    axis, name = g.pick(some_axes(g, x)), g.pick(["min", "max"])
    need(x.shape[axis])
    return g.op(f"arg_{name} {{}} axis {axis}", [x], getattr(x.array, f"arg{name}")(axis), INT)


def scan(g, x):
    need(x.element in NUMBERS)
    axis, backward = g.pick(some_axes(g, x)), g.chance(0.5)
    flips = [axis] * backward
    result = np.flip(np.flip(x.array, flips).cumsum(axis), flips)
    n, syntax = x.shape[axis], f"scan sum {{}} axis {axis}" + " reverse" * backward
    return g.op(syntax, [x], result, gain=n, terms=n * largest(x.array))


def softmax(g, x):
    need((x.element == FLOAT or x.element.scale) and x.rank and x.shape[-1] and x.error < 1e-3)
    shifted = x.array - x.array.max(-1, keepdims=True)
    logs = shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))
    name, result = g.pick([("softmax", np.exp(logs)), ("log_softmax", logs)])
    error = x.element.scale or 1e-5 * max(largest(result), 1)
    return g.op(name + " {}", [x], result, gain=2, error=error)


MOVEMENT = [
    *(reshape, reshape, unit_axis, transpose, transpose, reverse, repeat, pad, pad, concat, concat),
    *(box, update, strided, strided, gather, scatter, reduce, reduce, position_of_extreme, scan),
    softmax,
]
