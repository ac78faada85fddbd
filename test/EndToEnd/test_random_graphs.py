"""Chains of ops give NumPy's numbers, however they are fused and wherever their buffers lie."""

import os

import numpy as np
import pytest
from support.mlir import constant, type_of
from support.tools import assert_matches

SEEDS = range(int(os.environ.get("XLAKIT_RANDOM_GRAPHS", 24)))


class Graph:
    """Builds a function beside its values. In a dynamic one, only weights have known sizes."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.is_dynamic = seed % 3 == 0
        self.lines, self.values, self.types = [], [], []
        self.add_value(self.reals(*self.rng.choice([1, 2, 5, 9, 19], 3)), self.is_dynamic)

    def reals(self, *shape):
        """They are whole numbers, so that sums in any order are exact."""
        return self.rng.integers(-2, 3, shape).astype("f4")

    def add_value(self, array, is_dynamic):
        self.values.append(np.asarray(array, "f4") if array.dtype.kind == "f" else array)
        dynamic = f"tensor<{'?x' * array.ndim}f32>"
        self.types.append(dynamic if is_dynamic else type_of(self.values[-1]))
        return len(self.values) - 1

    def add_constant(self, array):
        value = self.add_value(array, False)
        text = constant(array) if array.size else f"graph.constant dense<> : {type_of(array)}"
        self.lines.append(f"%{value} = {text}")
        return value

    def add_op(self, syntax, operands, result):
        operands = [self.add_constant(x) if isinstance(x, np.ndarray) else x for x in operands]
        value = self.add_value(result, self.is_dynamic)
        self.lines.append(
            f"%{value} = graph.{syntax.format(*(f'%{x}' for x in operands))} : "
            f"({', '.join(self.types[x] for x in operands)}) -> {self.types[value]}"
        )
        return value


def unary(g, v, x):
    op, result = [("abs {}", abs(x)), ("neg {}", -x), ("clamp {} min 0.0", x.clip(0))][
        g.rng.integers(3)
    ]
    return g.add_op(op, [v], result)


def binary(g, v, x):
    """The other operand is an earlier value that broadcasts, which may be this one."""
    other = g.rng.choice(
        [
            i
            for i, y in enumerate(g.values)
            if y.dtype.kind == "f"
            and all(
                1 in (a, b) or a == b for a, b in zip(x.shape[::-1], y.shape[::-1], strict=False)
            )
            and y.ndim <= 3
        ]
    )
    op, compute = [("sub", np.subtract), ("maximum", np.maximum)][g.rng.integers(2)]
    return g.add_op(op + " {}, {}", [other, v], compute(g.values[other], x))


def dense(g, v, x):
    w = g.reals(g.rng.choice([1, 9, 19, x.shape[2]]), x.shape[2])
    b = g.reals(len(w))
    return g.add_op("dense {}, {}, {}", [v, w, b], x @ w.T + b)


def transpose(g, v, x):
    order = g.rng.permutation(3).tolist()
    return g.add_op(f"transpose {{}} {order}", [v], x.transpose(order))


def reshape(g, v, x):
    shape = g.rng.permutation(x.shape)
    return g.add_op("reshape {}, {}", [v, shape], x.reshape(shape))


def reduce(g, v, x):
    axis = g.rng.integers(3)
    result = x.max(axis, keepdims=True, initial=-np.inf) if x.size else x.sum(axis, keepdims=True)
    kind = "max" if x.size else "sum"
    return g.add_op(f"reduce {kind} {{}} axes [{axis}] keep_dims", [v], result)


def take(g, v, x):
    begin, steps = g.rng.choice(3, 3, p=[0.7, 0.2, 0.1]), g.rng.choice([1, 1, 2, -1], 3)
    result = x[tuple(slice(at, None, step) for at, step in zip(begin, steps, strict=True))]
    syntax = f"strided_slice {{}}, {{}}, {{}} strides {steps.tolist()} end_mask 7"
    return g.add_op(syntax, [v, begin, begin], result)


def pad(g, v, x):
    amounts = g.rng.integers(0, 2, (3, 2))
    return g.add_op("pad {}, {}", [v, amounts], np.pad(x, amounts))


def concat(g, v, x):
    axis, other = g.rng.integers(3), unary(g, v, x)
    result = np.concatenate([x, g.values[other]], axis)
    return g.add_op(f"concat {{}}, {{}} axis {axis}", [v, other], result)


STEPS = [unary, binary, binary, dense, dense, transpose, reshape, reduce, take, pad, concat]


@pytest.mark.parametrize("seed", SEEDS)
def test_random_graph(build, seed):
    g = Graph(seed)
    chain = [0]
    for _ in range(12):
        value = g.rng.choice(chain[-2:], p=[0.25, 0.75] if len(chain) > 1 else None)
        chain.append(g.rng.choice(STEPS)(g, value, g.values[value]))
    outputs = [*chain[-2:], g.rng.choice(chain)]
    types, body = ", ".join(g.types[x] for x in outputs), "\n".join(g.lines)
    program = build(f"""
    func.func @main(%0: {g.types[0]}) -> ({types}) {{
      {body}
      return {", ".join(f"%{x}" for x in outputs)} : {types}
    }}""")
    for actual, output in zip(program(g.values[0]), outputs, strict=True):
        assert_matches(actual, g.values[output], 0)
