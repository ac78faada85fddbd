"""Steps that move elements."""

import numpy as np

from support.random_graph.bounds import summed
from support.random_graph.elementwise import ELEMENTWISE, broadcast_shape
from support.random_graph.graph import FLOAT, INT, MAX_ELEMENTS, MAX_RANK, need


def some_axes(g, x):
    need(x.rank)
    return sorted(g.rng.choice(x.rank, g.rng.integers(x.rank) + 1, replace=False).tolist())


def positions(g, values, is_static=False):
    """Returns indices that are constant, or known only at run time."""
    if g.chance(0.5):
        return g.indices(values)
    return g.input(np.array(values), INT, [] if is_static else None)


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
    return g.move("reshape {}, {}", [x, g.indices(stated)], lambda a: a.reshape(shape))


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
        return g.move(f"squeeze {{}} axes [{axis}]", [x], lambda a: a.squeeze(axis))
    axis = g.rng.integers(x.rank + 1)
    return g.move(f"expand_dims {{}} axes [{axis}]", [x], lambda a: np.expand_dims(a, axis))


def transpose(g, x):
    need(x.rank > 1)
    order = g.rng.permutation(x.rank).tolist()
    return g.move(f"transpose {{}} {order}", [x], lambda a: a.transpose(order))


def reverse(g, x):
    axes = some_axes(g, x)
    return g.move(f"reverse {{}} axes {axes}", [x], lambda a: np.flip(a, axes))


def custom(g, x):
    """The op of kernels.c, which takes its operand to be dense. LiteRT has no kernel for it."""
    need(x.rank)
    y = g.move('custom "Flip"({})', [x], np.flip)
    builtin = f"reverse {x.name} axes {list(range(x.rank))}"
    g.builtins[g.lines[-1]] = g.lines[-1].replace(f'custom "Flip"({x.name})', builtin)
    return y


def repeat(g, x):
    if g.chance(0.5):
        need(x.rank)
        counts = [g.pick([1, 1, 2, 3]) for _ in x.shape]
        return g.move("tile {}, {}", [x, g.indices(counts)], lambda a: np.tile(a, counts))
    shape = np.broadcast_shapes(x.shape, broadcast_shape(g, x.shape))
    return g.move(
        "broadcast_to {}, {}", [x, shape_of(g, shape)], lambda a: np.broadcast_to(a, shape)
    )


def pad(g, x):
    need(x.rank)
    amounts = g.rng.choice([0, 0, 1, 2], (x.rank, 2))
    operands = [x, g.indices(amounts)]
    if g.chance(0.2):
        mode = g.pick(["reflect", "symmetric"])
        need(x.array.size and (amounts.max(1) + (mode == "reflect") <= x.shape).all())
        return g.move(f"mirror_pad {{}}, {{}} {mode}", operands, lambda a: np.pad(a, amounts, mode))
    if g.chance(0.6):
        return g.move("pad {}, {}", operands, lambda a: np.pad(a, amounts))
    value = g.operand((), x.element)

    def compute(array, fill):
        return np.pad(array, amounts, constant_values=fill)

    return g.move("pad {}, {}, {}", [*operands, value], compute, [x, value])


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
    return g.move(syntax, parts, lambda *arrays: np.concatenate(arrays, axis), parts)


def choose_box(g, x):
    need(x.rank)
    sizes = [g.pick([n, n, g.rng.integers(n + 1)]) for n in x.shape]
    begin = [g.rng.integers(n - size + 1) for n, size in zip(x.shape, sizes, strict=True)]
    return begin, sizes, tuple(slice(at, at + n) for at, n in zip(begin, sizes, strict=True))


def box(g, x):
    begin, sizes, index = choose_box(g, x)
    size = positions(g, sizes, True) if g.is_dynamic else g.indices(sizes)
    return g.move("slice {}, {}, {}", [x, positions(g, begin, True), size], lambda a: a[index])


def update(g, x):
    begin, sizes, index = choose_box(g, x)
    data = [x, g.operand(sizes, x.element)]

    def compute(array, part):
        result = array.copy()
        result[index] = part
        return result

    return g.move("update_slice {}, {}, {}", [*data, positions(g, begin, True)], compute, data)


def strided(g, x):
    need(x.rank)
    index = []
    for n in x.shape[: g.rng.integers(x.rank) + 1]:
        start, stop = (g.pick([None, None, g.rng.integers(-n - 1, n + 2)]) for _ in "ab")
        if n > 0 and g.chance(0.1):
            index.append(g.rng.integers(-n, n))
        else:
            index.append(slice(start, stop, g.pick([1, 1, 2, -1, -2, 3])))
    return subscript(g, x, index)


def subscript(g, x, index):
    """Returns `x[index]`, where that holds numbers and slices."""
    begin, end, strides, masks = [], [], [], [0, 0, 0]
    for axis, part in enumerate(index):
        shrinks = not isinstance(part, slice)
        start, stop, step = (part, 0, 1) if shrinks else (part.start, part.stop, part.step or 1)
        begin, end, strides = [*begin, start or 0], [*end, stop or 0], [*strides, step]
        for i, is_set in enumerate([start is None, stop is None, shrinks]):
            masks[i] |= is_set << axis
    syntax = f"strided_slice {{}}, {{}}, {{}} strides {strides} "
    syntax += "begin_mask {} end_mask {} shrink_mask {}".format(*masks)
    return g.move(syntax, [x, g.indices(begin), g.indices(end)], lambda a: a[tuple(index)])


def view(g, x):
    """Trims the ends of an inner axis. The rows are then not dense, but need no copy."""
    need(x.rank > 1)
    trimmed = g.pick([slice(None, -1), slice(None, -1), slice(1, None), slice(1, -1)])
    inner = range(1, x.rank)
    axis = g.pick([axis for axis in inner if x.stated_shape[axis] == "?"] or inner)
    return subscript(g, x, [*[slice(None)] * axis, trimmed])


def gather(g, x):
    need(x.array.size)
    axis, shape = g.pick(some_axes(g, x)), [g.size() for _ in range(g.rng.integers(3))]
    need(x.array.size // x.shape[axis] * np.prod(shape) <= MAX_ELEMENTS)
    at = g.rng.integers(0, x.shape[axis], shape)
    return g.move(
        f"gather {{}}, {{}} axis {axis}", [x, positions(g, at)], lambda a: a.take(at, axis)
    )


def scatter(g, x):
    """Or gathers by vectors of indices, which is its reverse."""
    need(x.rank and x.array.size)
    depth = g.rng.integers(x.rank) + 1
    at = g.rng.integers(0, x.shape[:depth], (g.pick([1, 2, 5]), depth))
    if x.element not in (FLOAT, INT) or g.chance(0.5):
        return g.move("gather_nd {}, {}", [x, positions(g, at, True)], lambda a: a[tuple(at.T)])
    updates = g.operand((len(at), *x.shape[depth:]), x.element)

    def compute(array, added):
        result = array.copy()
        np.add.at(result, tuple(at.T), added)
        return result

    sums = summed(compute, len(at), x, updates)
    return g.op("scatter_nd sum {}, {}, {}", [x, positions(g, at, True), updates], *sums, ulps=0)


MOVEMENT = [
    *(reshape, reshape, unit_axis, transpose, transpose, reverse, repeat, pad, pad, concat, concat),
    *(box, update, strided, strided, gather, scatter, custom),
]
