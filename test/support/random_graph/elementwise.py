"""Steps that work element by element. Each takes the graph and a value, and returns a new one."""

import numpy as np

from support.random_graph.bounds import (
    EPSILON,
    distance,
    everywhere,
    magnitude,
    may_be_zero,
    may_tie,
    monotone,
    multiplied,
    unknown,
)
from support.random_graph.graph import BOOL, FLOAT, INT, LONG, MAX_RANK, NUMBERS, need

COMPARISONS = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}
BOUNDS = [(0, None), (0, None), (0, 6), (-1, 1), (0, 1), (-30, 45), (None, 15)]


def broadcast_shape(g, shape):
    """Returns a shape that broadcasts with `shape`: either may stretch the other, or both."""
    match g.rng.integers(6):
        case 0:
            return shape
        case 1:
            return shape[-1:]
        case 2:
            return ()
    rank = g.rng.integers(min(len(shape) + 1, MAX_RANK) + 1)
    sizes = (1, *shape)[len(shape) + 1 - rank :]
    return tuple(g.pick([1, n if n != 1 else g.pick([1, 2, 3, 5])]) for n in sizes)


def pair(g, x, element):
    other = g.operand(broadcast_shape(g, x.shape), element)
    return [x, other][:: g.pick([1, -1])]


def rounding_twice(multiplier, element):
    """Integer kernels round a product, and then round it again as they shift it right."""
    return multiplier * element.scale if multiplier < 0.5 else 0


def unary(g, x):
    need(x.element in NUMBERS)
    if g.chance(0.3):
        return g.move("sign {}", [x], np.sign)
    name, compute = g.pick([("abs", abs), ("neg", np.negative)])
    return g.op(name + " {}", [x], compute(x.array), x.error)


def whole(g, x):
    """Makes exact again each element that is not too near to where its rounding changes."""
    need(x.element == FLOAT)
    name = g.pick(["round", "round", "floor", "ceil"])
    return g.move(name + " {}", [x], getattr(np, name))


def clamp(g, x):
    need(x.element != BOOL)
    low, high = g.pick(BOUNDS)
    syntax = "clamp {}" + f" min {low}.0" * (low is not None) + f" max {high}.0" * bool(high)
    return g.move(syntax, [x], lambda a: np.clip(a, low, high))


def total(g, a, b):
    name, compute = g.pick([("add", np.add), ("add", np.add), ("sub", np.subtract)])
    error = a.error + b.error
    for x, y in (a, b), (b, a):
        if y.is_constant and x.depth:
            # As part of a layer's bias, it may be rounded along with each term.
            error = error + x.depth * EPSILON * everywhere(magnitude(y.array)) * (x.error > 0)
    result = compute(a.array, b.array)
    y = g.op(name + " {}, {}", [a, b], result, error, g.like(a.element), ulps=0)
    y.depth = max(a.depth, b.depth)
    return y


def add(g, x):
    need(x.element != BOOL)
    return total(g, *pair(g, x, g.like(x.element)))


def product(g, a, b):
    element, (_, error) = g.like(a.element), multiplied(np.multiply, a, b)
    error += rounding_twice(a.element.scale * b.element.scale / (element.scale or 1), element)
    y = g.op("mul {}, {}", [a, b], a.array * b.array, error, element, ulps=0)
    y.depth = max(a.depth, b.depth)
    return y


def multiply(g, x):
    need(x.element != BOOL)
    return product(g, *pair(g, x, g.like(x.element)))


def extreme(g, x):
    need(x.element != BOOL)
    a, b = pair(g, x, g.mostly(x.element))
    name = g.pick(["minimum", "maximum"])
    return g.op(name + " {}, {}", [a, b], *monotone(getattr(np, name), a, b), g.mostly(x.element))


def square(g, x):
    need(x.element in NUMBERS)
    a, b = pair(g, x, x.element)
    gap, error = a.array - b.array, a.error + b.error
    error = error * (2 * everywhere(magnitude(gap)) + error)
    is_whole = not (magnitude(gap) % 1).any() and magnitude(gap).max(initial=0) < 2**12
    return g.op("squared_difference {}, {}", [a, b], gap**2, error, ulps=0 if is_whole else 2)


def quotient(g, a, b):
    result, (top, bottom) = a.array / b.array, (everywhere(abs(x.array)) for x in (a, b))
    error = (a.error + everywhere(magnitude(result)) * b.error) / (bottom - b.error)
    # Zero by zero is a NaN, whatever their signs.
    is_nan = (top + bottom + a.error + b.error == 0) | np.isnan(top + bottom)
    error = np.where(is_nan, 0 * (a.error + b.error), error + unknown(may_be_zero(b)))
    return g.op("div {}, {}", [a, b], result, error, ulps=3)


def ratio(g, x):
    need(x.element == FLOAT)
    return quotient(g, *pair(g, x, FLOAT))


def divide(g, x):
    # A .tflite can't divide 64-bit integers.
    need(x.element in (FLOAT, INT))
    divisors = g.rng.choice([1, -1, 2, 3, -4, 7], broadcast_shape(g, x.shape))
    y = g.pick([g.constant, g.input])(divisors, x.element)
    if x.element == FLOAT and g.chance(0.6):
        return quotient(g, x, y)
    need(x.is_exact)
    choices = [("floor_mod", x.array % y.array), ("rem", np.fmod(x.array, y.array))]
    if x.element == INT:
        choices += [("div", np.trunc(x.array / y.array)), ("floor_div", x.array // y.array)]
    name, result = g.pick(choices)
    return g.op(name + " {}, {}", [x, y], result, ulps=0)


def compare(g, x, other=None):
    if x.element == BOOL:
        a, b = pair(g, x, BOOL)
        name = g.pick(["and", "or", "xor"])
        result = getattr(np, f"logical_{name}")(a.array, b.array)
        y = g.op(name + " {}, {}", [a, b], result, a.error + b.error)
        return g.op("not {}", [y], 1 - y.array, y.error) if g.chance(0.3) else y
    a, b = (x, other) if other else pair(g, x, g.mostly(x.element))
    name = g.pick(list(COMPARISONS))
    result = COMPARISONS[name](a.array, b.array)
    return g.op(f"compare {name} {{}}, {{}}", [a, b], result, unknown(may_tie(a, b)), BOOL)


def select(g, x):
    condition = compare(g, x) if g.chance(0.6) else g.operand(broadcast_shape(g, x.shape), BOOL)
    other = g.operand(broadcast_shape(g, np.broadcast_shapes(x.shape, condition.shape)), x.element)
    a, b = [x, other][:: g.pick([1, -1])]
    either = everywhere(distance(a.array, b.array)) + a.error + b.error
    chosen = np.where(everywhere(condition.array), a.error, b.error)
    result, error = (
        np.where(condition.array, a.array, b.array),
        np.where(condition.error, either, chosen),
    )
    return g.op("select {}, {}, {}", [condition, a, b], result, error, x.element)


def convert(g, x):
    if x.element.scale:
        if g.chance(0.3):
            return g.op("dequantize {}", [x], x.array, x.error, FLOAT)
        element = g.grid(g.pick(["i1", "i1", "i1", "u1"]))
        error = x.error + rounding_twice(x.element.scale / element.scale, element)
        return g.op("quantize {}", [x], x.array, error, element)
    element = g.pick([FLOAT, FLOAT, INT, LONG, BOOL, g.grid("i1")])
    need(element != x.element)
    if element.scale:
        need(x.element == FLOAT)
        return g.op("quantize {}", [x], x.array, x.error, element)
    if element == BOOL:
        is_open = np.isnan(x.error) | (may_be_zero(x) & (x.error > 0))
        return g.op("cast {}", [x], x.array != 0, unknown(is_open), BOOL)
    return g.op("cast {}", [x], *monotone(np.trunc, x), element)


ELEMENTWISE = [
    *(unary, whole, clamp, add, add, add, multiply, multiply, extreme, square),
    *(divide, ratio, compare, select, convert),
]
