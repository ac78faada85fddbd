"""Arguments that span a float type, and each math op's error on them in ulp."""

import math
from itertools import product

import numpy as np

from support.mlir import type_of

erf, erfc = (np.vectorize(function, "d") for function in (math.erf, math.erfc))


def logistic(x):
    return 1 / (1 + np.exp(-x))


UNARY = {
    **{op: getattr(np, op) for op in "floor ceil round sqrt exp expm1 log log1p".split()},
    **{op: getattr(np, op) for op in "sin cos tan sinh cosh tanh".split()},
    **{f"a{op}": getattr(np, f"arc{op}") for op in "sin cos tan sinh cosh tanh".split()},
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "erf": erf,
    "erfc": erfc,
    "logistic": logistic,
    "elu": lambda x: np.where(x < 0, np.expm1(x), x),
    "hard_swish": lambda x: x * (np.clip(x + 3, 0, 6) / 6),
    "gelu": lambda x: x / 2 * erfc(-x / np.sqrt(x.dtype.type(2))),
    "gelu approximate": lambda x: x * logistic((8 / np.pi) ** 0.5 * (x + 0.044715 * x**3)),
}
BINARY = {
    "div": np.divide,
    "rem": np.fmod,
    "floor_mod": np.mod,
    "floor_div": lambda x, y: np.floor(x / y),
    "pow": np.power,
    "atan2": np.arctan2,
}
OPS = UNARY | BINARY


def make_arguments(dtype):
    """Returns the operand of the unary ops, and both of the binary ones."""
    rng, info = np.random.default_rng(0), np.finfo(dtype)
    special = [0, 0.5, 1, 2, 3, 10, 1e4, np.inf, np.nan, info.max, info.tiny]
    special = np.array([*special, info.smallest_subnormal], dtype)
    special = np.concatenate([special, -special])
    exponents = np.arange(info.minexp - info.nmant, info.maxexp)[:, None]
    mantissas = rng.uniform(1, 2, (len(exponents), 3 + 4000 // len(exponents)))
    mantissas[:, :3] = 1, 1 + float(info.eps), 2 - float(info.eps)
    steps = 2.0 ** -np.arange(1, info.nmant + 2)
    overflow = np.log(float(info.max))
    sizes = [
        np.ldexp(mantissas, exponents).ravel(),
        *(rng.uniform(0, most, 2000) for most in (1.5, 4, 15, overflow + 2)),
        *(1 + steps, 1 - steps, np.arange(500) / 2, np.arange(500) * np.pi / 2),
        overflow + np.linspace(-1, 1, 100),
        # No float32 is nearer to a multiple of pi / 2.
        [16367173 * 2.0**72],
    ]
    x = np.concatenate([*sizes, *map(np.negative, sizes), special]).astype(dtype)

    bases = np.abs(rng.choice(x, 4000))
    bases[:1000] = 1 + rng.uniform(-1, 1, 1000) * rng.choice(steps, 1000)
    whole = rng.integers(-60, 60, (2, 2000))
    pairs = [
        (x, rng.permutation(x)),
        np.transpose(list(product(special, special))),
        # Powers from the least float to the greatest.
        (bases, rng.uniform(-overflow, overflow, 4000) / np.log(bases.astype("f8"))),
        whole,
        (whole[0] * whole[1], whole[1]),
        rng.uniform(-9, 9, (2, 2000)),
    ]
    return x, *np.concatenate(pairs, 1).astype(dtype)


def write_model(ops, arguments, constant=None):
    """With `constant`, which writes an array as an op, the model has no inputs."""
    kinds = dict(zip(("%x", "%a", "%b"), map(type_of, arguments), strict=True))
    lines, results = [], [kinds["%x" if op in UNARY else "%a"] for op in ops]
    if constant:
        lines = [f"{name} = {constant(x)}" for name, x in zip(kinds, arguments, strict=True)]
    for i, (op, kind) in enumerate(zip(ops, results, strict=True)):
        name, _, option = op.partition(" ")
        lines.append(f"%{i} = graph.{name} {'%x' if op in UNARY else '%a, %b'} {option} : {kind}")
    inputs = "" if constant else ", ".join(f"{name}: {kind}" for name, kind in kinds.items())
    body, values = "\n".join(lines), ", ".join(f"%{i}" for i in range(len(ops)))
    return f"""func.func @main({inputs}) -> ({", ".join(results)}) {{
      {body}
      return {values} : {", ".join(results)}
    }}"""


def measure(op, operands, actual, flushes):
    """Returns each element's error. `flushes` lets a denormal operand count as 0."""
    info = np.finfo(actual.dtype)
    wide = np.longdouble if actual.dtype == "f8" else np.float64
    exact = [x.astype(wide) for x in operands]
    # As in TensorFlow, it is the rounded quotient that is rounded down.
    exactly = OPS[op](*(operands if op == "floor_div" else exact)).astype(wide)
    # An infinity counts as the float after the greatest.
    past = np.ldexp(wide(1), info.maxexp)
    got, expected = actual.astype(wide).clip(-past, past), exactly.clip(-past, past)
    size = np.abs(expected).clip(info.tiny, info.max)
    ulp = np.ldexp(wide(info.eps), np.frexp(size)[1] - 1)
    if op.startswith("gelu"):
        ulp += np.nan_to_num(np.abs(OPS[op](exact[0] * (1 - wide(info.eps))) - expected), posinf=0)
    errors = np.nan_to_num(np.abs(got - expected) / ulp, nan=np.inf, posinf=np.inf)
    errors[(np.abs(exactly) > 1.01 * past) & np.isfinite(actual)] = np.inf
    errors[np.isnan(got) & np.isnan(expected)] = 0
    if actual.dtype != "f2":
        errors[np.maximum(np.abs(got), np.abs(expected)) < 16 * info.tiny] = 0
    if flushes:
        errors[np.any([(x != 0) & (np.abs(x) < info.tiny) for x in exact], 0)] = 0
    return errors
