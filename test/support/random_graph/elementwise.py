"""Steps that work element by element. Each takes the graph and a value, and returns a new one."""

import math

import numpy as np

from support.random_graph.graph import BOOL, FLOAT, INT, LONG, MAX_RANK, NUMBERS, largest, need

# With each function, its steepest slope.
SMOOTH = [
    ("tanh {}", np.tanh, 1),
    ("logistic {}", lambda x: 1 / (1 + np.exp(-x)), 0.25),
    ("leaky_relu {} alpha 0.25", lambda x: np.where(x > 0, x, x / 4), 1),
    ("elu {}", lambda x: np.where(x < 0, np.expm1(x), x), 1),
    ("hard_swish {}", lambda x: x * np.clip(x + 3, 0, 6) / 6, 1.5),
    ("gelu {}", lambda x: x * np.vectorize(math.erfc, "d")(-x / 2**0.5) / 2, 1.2),
]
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
    name, compute = g.pick([("abs", abs), ("neg", np.negative), ("sign", np.sign)])
    need(name != "sign" or not x.error)
    return g.op(name + " {}", [x], compute(x.array))


def whole(g, x):
    """Makes a value exact again, if no element is too near to where its rounding changes."""
    need(x.element == FLOAT)
    name, edge = g.pick([("round", 0.5), ("round", 0.5), ("floor", 0), ("ceil", 0)])
    need(not x.error or not (np.abs((x.array - edge + 0.5) % 1 - 0.5) <= x.error).any())
    return g.op(name + " {}", [x], getattr(np, name)(x.array), gain=0)


def clamp(g, x):
    need(x.element != BOOL)
    low, high = g.pick(BOUNDS)
    syntax = "clamp {}" + f" min {low}.0" * (low is not None) + f" max {high}.0" * bool(high)
    return g.op(syntax, [x], np.clip(x.array, low, high))


def smooth(g, x):
    need(x.element == FLOAT or x.element.scale)
    syntax, compute, slope = g.pick(SMOOTH)
    result = compute(x.array)
    error = x.element.scale or 1e-5 * max(largest(result), 1)
    return g.op(syntax, [x], result, gain=slope, error=error)


def add(g, x):
    need(x.element != BOOL)
    a, b = pair(g, x, g.like(x.element))
    name, compute = g.pick([("add", np.add), ("sub", np.subtract)])
    return g.op(name + " {}, {}", [a, b], compute(a.array, b.array), g.like(x.element))


def product(g, a, b):
    # The sign of what is nearly zero would choose between infinities.
    need(not (a.error or b.error) or (a.is_finite and b.is_finite))
    element = g.like(a.element)
    error = rounding_twice(a.element.scale * b.element.scale / (element.scale or 1), element)
    gain = largest(a.array) + largest(b.array) + 1
    return g.op("mul {}, {}", [a, b], a.array * b.array, element, gain=gain, error=error)


def multiply(g, x):
    need(x.element != BOOL)
    return product(g, *pair(g, x, g.like(x.element)))


def extreme(g, x):
    need(x.element != BOOL)
    a, b = pair(g, x, g.mostly(x.element))
    name = g.pick(["minimum", "maximum"])
    result = getattr(np, name)(a.array, b.array)
    return g.op(name + " {}, {}", [a, b], result, g.mostly(x.element))


def square(g, x):
    need(x.element in NUMBERS)
    a, b = pair(g, x, x.element)
    need(not a.error and not b.error)
    return g.op("squared_difference {}, {}", [a, b], (a.array - b.array) ** 2)


def divide(g, x):
    # A .tflite can't divide 64-bit integers.
    need(x.element in (FLOAT, INT))
    divisors = g.rng.choice([1, -1, 2, 3, -4, 7], broadcast_shape(g, x.shape))
    y = g.pick([g.constant, g.input])(divisors, x.element)
    quotient = x.array / y.array
    if x.element == FLOAT:
        return g.op("div {}, {}", [x, y], quotient, error=1e-6 * largest(quotient))
    name, result = g.pick(
        [
            ("div", np.trunc(quotient)),
            ("floor_div", np.floor(quotient)),
            ("floor_mod", x.array % y.array),
            ("rem", np.fmod(x.array, y.array)),
        ]
    )
    return g.op(name + " {}, {}", [x, y], result)


def compare(g, x):
    if x.element == BOOL:
        a, b = pair(g, x, BOOL)
        name = g.pick(["and", "or", "xor"])
        y = g.op(name + " {}, {}", [a, b], getattr(np, f"logical_{name}")(a.array, b.array))
        return g.op("not {}", [y], 1 - y.array) if g.chance(0.3) else y
    a, b = pair(g, x, g.mostly(x.element))
    need(not a.error and not b.error)
    name = g.pick(list(COMPARISONS))
    return g.op(f"compare {name} {{}}, {{}}", [a, b], COMPARISONS[name](a.array, b.array), BOOL)


def select(g, x):
    condition = compare(g, x) if g.chance(0.6) else g.operand(broadcast_shape(g, x.shape), BOOL)
    other = g.operand(broadcast_shape(g, np.broadcast_shapes(x.shape, condition.shape)), x.element)
    a, b = [x, other][:: g.pick([1, -1])]
    result = np.where(condition.array, a.array, b.array)
    return g.op("select {}, {}, {}", [condition, a, b], result, x.element)


def convert(g, x):
    if x.element.scale:
        if g.chance(0.3):
            return g.op("dequantize {}", [x], x.array, FLOAT)
        element = g.grid(g.pick(["i1", "i1", "i1", "u1"]))
        error = rounding_twice(x.element.scale / element.scale, element)
        return g.op("quantize {}", [x], x.array, element, error=error)
    need(not x.error)
    element = g.pick([FLOAT, FLOAT, INT, LONG, BOOL, g.grid("i1")])
    need(element != x.element and (x.is_finite or element == BOOL))
    if element.scale:
        need(x.element == FLOAT)
        return g.op("quantize {}", [x], x.array, element)
    return g.op("cast {}", [x], x.array != 0 if element == BOOL else x.array, element)


ELEMENTWISE = [
    *(unary, whole, clamp, smooth, add, add, add, multiply, multiply, extreme, square),
    *(divide, select, convert),
]
