"""Steps that are math functions, over their whole range."""

import math

import numpy as np

from support.random_graph.bounds import (
    EPSILON,
    everywhere,
    magnitude,
    may_be_zero,
    monotone,
    unknown,
)
from support.random_graph.elementwise import pair
from support.random_graph.graph import FLOAT, need

# How far a function's result may lie from the true one.
ULPS = 16
erf, erfc = (np.vectorize(f, "d") for f in (math.erf, math.erfc))

# Those that can be quantized.
ACTIVATIONS = {
    "tanh {}": np.tanh,
    "logistic {}": lambda x: 1 / (1 + np.exp(-x)),
    "leaky_relu {} alpha 0.25": lambda x: np.where(x > 0, x, x / 4),
    "elu {}": lambda x: np.where(x < 0, np.expm1(x), x),
    "hard_swish {}": lambda x: x * np.clip(x + 3, 0, 6) / 6,
    "gelu {}": lambda x: x * erfc(-x / 2**0.5) / 2,
}
FUNCTIONS = {
    **{f"{name} {{}}": getattr(np, name) for name in "exp expm1 log log1p sin cos tan".split()},
    **{f"a{name} {{}}": getattr(np, f"arc{name}") for name in "sin cos tan sinh cosh tanh".split()},
    "sinh {}": np.sinh,
    "cosh {}": np.cosh,
    "erf {}": erf,
    "erfc {}": erfc,
}
# The steepest slopes of those that both rise and fall.
SLOPES = {"hard_swish": 1.5, "gelu": 1.2, "sin": 1, "cos": 1}


def apply(g, x, syntax, compute):
    name = syntax.split()[0]
    result, error = monotone(compute, x)
    if name in SLOPES:
        error = SLOPES[name] * x.error
    if name == "gelu":
        # In its tail, the last bit of the operand decides many of the result's.
        error = error + everywhere(2 * EPSILON * magnitude(x.array**2 * result) * (x.array < 0))
    if name in ("tan", "rsqrt"):
        # Both have poles.
        gap = np.cos(x.array) if name == "tan" else x.array
        error = error + unknown(everywhere(abs(gap)) <= x.error)
    return g.op(syntax, [x], result, error + x.element.scale, ulps=ULPS)


def activate(g, x):
    need(x.element == FLOAT or x.element.scale)
    return apply(g, x, *g.pick(list(ACTIVATIONS.items())))


def function(g, x):
    need(x.element == FLOAT)
    return apply(g, x, *g.pick(list(FUNCTIONS.items())))


def root(g, x):
    need(x.element == FLOAT)
    return apply(g, x, *g.pick([("sqrt {}", np.sqrt), ("rsqrt {}", lambda x: 1 / np.sqrt(x))]))


def power(g, x):
    need(x.element == FLOAT)
    exponent = g.pick([2, 3, 1.5, -2, -0.75])
    y = g.pick([g.constant, g.input])(np.array(exponent), FLOAT)
    result, error = monotone(lambda base: base**exponent, x)
    error = error + unknown(may_be_zero(x) & ((x.error > 0) | (exponent < 0)))
    return g.op("pow {}, {}", [x, y], result, error, ulps=ULPS)


def angle(g, x):
    need(x.element == FLOAT)
    a, b = pair(g, x, FLOAT)
    reach, radius = a.error + b.error, everywhere(np.hypot(a.array, b.array))
    # It jumps at the origin and to the left of it, even between the two zeros.
    jumps = (may_be_zero(a) & (everywhere(b.array) <= b.error)) | (radius <= 2 * reach)
    error = 2 * reach / np.where(reach > 0, radius, 1) + unknown(jumps)
    return g.op("atan2 {}, {}", [a, b], np.arctan2(a.array, b.array), error, ulps=ULPS)


MATH = [activate, activate, function, function, function, function, root, power, angle]
