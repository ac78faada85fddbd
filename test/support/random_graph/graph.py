"""Builds a function of the graph dialect beside NumPy's values for it.

Floats start as small whole numbers, so that sums in any order are exact, and most results must
match to the bit. Each value that can't has a bound on its error.
"""

import contextlib
import re
from dataclasses import dataclass

import numpy as np

from support.mlir import element_of

SIZES = [1, 1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 19, 33]
MAX_RANK, MAX_ELEMENTS, MAX_WHOLE = 5, 80_000, 2**23
# Of a value's magnitude: what rounding may add in one op, and what may add up over all.
ROUNDING, MAX_ERROR = 1e-6, 1e-3
# LiteRT's reference kernels for these clamp to the finite floats, as if they had an activation.
SATURATING = re.compile(r"(add|sub|mul|div|\w*conv2d|dense|\w+_pool|scatter_nd) ")
# And these take a maximum or a minimum by a comparison, which may drop a NaN.
COMPARING = re.compile(r"(minimum|maximum|clamp|reduce (min|max)|max_pool) ")
SUBTRACTING = re.compile(r"(sub|squared_difference) ")
MULTIPLYING = re.compile(r"(mul|matmul|dense|\w*conv2d) ")


class UnfitError(Exception):
    """A step does not apply to its operand, or its result could not be checked."""


def need(condition):
    if not condition:
        raise UnfitError


def largest(array):
    return float(np.abs(array[np.isfinite(array)]).max(initial=0))


@dataclass(frozen=True)
class Element:
    dtype: str
    scale: float = 0
    zero: int = 0

    def __str__(self):
        if self.scale:
            stored = element_of(self.dtype).replace("ui", "u")
            return f"!quant.uniform<{stored}:f32, {self.scale:.17e}:{self.zero}>"
        return element_of(self.dtype)

    def store(self, reals):
        if self.scale:
            limits = np.iinfo(self.dtype)
            reals = np.clip(np.round(reals / self.scale) + self.zero, limits.min, limits.max)
        return np.asarray(reals).astype(self.dtype)

    def load(self, stored):
        return np.asarray((stored.astype("f8") - self.zero) * (self.scale or 1))


FLOAT, INT, LONG, BOOL = map(Element, ["f4", "i4", "i8", "?"])
NUMBERS = [FLOAT, INT, LONG]


def tensor_type(shape, element):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"


@dataclass(eq=False)
class Value:
    """`array` has the real numbers, whatever the element is."""

    name: str
    type: str
    element: Element
    array: np.ndarray
    error: float = 0
    # The paths that promise nothing of its numbers.
    excused: frozenset = frozenset()

    @property
    def shape(self):
        return self.array.shape

    @property
    def rank(self):
        return self.array.ndim

    @property
    def is_finite(self):
        return bool(np.isfinite(self.array).all())

    @property
    def stored(self):
        return self.element.store(self.array)


def names(values):
    return ", ".join(x.name for x in values)


def types(values):
    return ", ".join(x.type for x in values)


def litert_differs(syntax, result):
    return (SATURATING.match(syntax) and np.isinf(result).any()) or (
        COMPARING.match(syntax) and np.isnan(result).any()
    )


def cancels(syntax, operands):
    """A Vulkan driver may take `x - x` and `x * 0` to be 0, even for a NaN or an infinity."""
    first = operands[0]
    return (
        (SUBTRACTING.match(syntax) and first is operands[1])
        or ("softmax" in syntax and first.shape[-1] == 1)
        or (MULTIPLYING.match(syntax) and not all(x.array.any() for x in operands[:2]))
    )


class Graph:
    def __init__(self, rng, *, is_dynamic, has_empties, has_specials):
        self.rng = rng
        self.is_dynamic, self.has_empties, self.has_specials = is_dynamic, has_empties, has_specials
        self.inputs, self.outputs, self.lines, self.used = [], [], [], []
        # What the next op can see.
        self.values = []
        self.depth = 0

    def pick(self, options):
        need(len(options))
        return options[self.rng.integers(len(options))]

    def chance(self, share):
        return self.rng.random() < share

    def size(self):
        return 0 if self.has_empties and self.chance(0.08) else self.pick(SIZES)

    def grid(self, dtype):
        """With odd scales, whole numbers never lie halfway between two steps."""
        zero = self.pick([0, 0, 3, -7, 20, -90]) + (128 if dtype == "u1" else 0)
        return Element(dtype, self.pick([1, 1, 3, 5]), zero)

    def like(self, element):
        return self.grid(element.dtype) if element.scale else element

    def mostly(self, element):
        return element if self.chance(0.7) else self.like(element)

    def numbers(self, shape, element):
        most = self.pick([9, 40, 200]) if element.scale else self.pick([2, 2, 9])
        array = np.asarray(self.rng.integers(-most, most + 1, shape) * (element.scale or 1), "f8")
        if element == BOOL:
            return array > 0
        if element == FLOAT and self.has_specials and array.size > 3 and self.chance(0.5):
            for _ in range(2):
                array.flat[self.rng.integers(array.size)] = self.pick([np.nan, np.inf, -np.inf])
        return array

    def declare(self, shape, element, array, error=0, excused=frozenset()):
        name = f"%v{len(self.inputs)}_{len(self.lines)}_{len(self.values)}"
        array = element.load(element.store(array)) if element != FLOAT else np.asarray(array, "f8")
        self.values.append(Value(name, tensor_type(shape, element), element, array, error, excused))
        return self.values[-1]

    def result_shape(self, shape):
        """The compiler has to find what is static in a dynamic graph."""
        return "?" * len(shape) if self.is_dynamic else shape

    def input(self, array, element, is_static=False):
        need(np.size(array) <= MAX_ELEMENTS)
        share = 0.5 * (self.is_dynamic and not is_static)
        shape = ["?" if self.chance(share) else n for n in np.shape(array)]
        self.inputs.append(self.declare(shape, element, array))
        return self.inputs[-1]

    def literal(self, stored, element):
        """Returns a constant that no other step will take as an operand."""
        if element == BOOL:
            data = f"dense<{str(stored.tolist()).lower()}>"
        else:
            data = f'dense<"0x{stored.tobytes().hex()}">'
        signless = element_of(stored.dtype).replace("ui", "i")
        text = f"{data if stored.size else 'dense<>'} : {tensor_type(stored.shape, signless)}"
        value = Value(f"%c{len(self.lines)}", tensor_type(stored.shape, element), INT, stored)
        suffix = f" as {value.type}" * (str(element) != signless)
        self.lines.append(f"{value.name} = graph.constant {text}{suffix}")
        return value

    def literal_op(self, text, stored):
        value = Value(f"%c{len(self.lines)}", tensor_type(stored.shape, INT), INT, stored)
        self.lines.append(f"{value.name} = graph.{text} {value.type}")
        return value

    def constant(self, array, element):
        need(np.size(array) <= MAX_ELEMENTS)
        value = self.declare(np.shape(array), element, array)
        value.name = self.literal(value.stored, element).name
        return value

    def indices(self, values):
        return self.literal(np.array(values, "i4"), INT)

    def operand(self, shape, element):
        """Returns an earlier value, which then has several users, or else a new one."""
        earlier = [x for x in self.values if (x.shape, x.element) == (tuple(shape), element)]
        if earlier and self.chance(0.6):
            return self.pick(earlier)
        need(np.prod(shape) <= MAX_ELEMENTS)
        array = self.numbers(shape, element)
        if self.chance(0.15):
            # Folders look for these.
            return self.constant(np.full(shape, self.pick([0, 1, -1])), element)
        return (self.constant if self.chance(0.6) else self.input)(array, element)

    def op(self, syntax, operands, result, element=None, *, gain=1, error=0, terms=0, excused=()):
        """`gain` is how much the op can amplify its operands' errors, and `error` what it adds.

        `terms` bounds the partial sums, if it has any. `syntax` may have its own types.
        """
        element, result = element or operands[0].element, np.asarray(result, "f8")
        need(result.ndim <= MAX_RANK and result.size <= MAX_ELEMENTS)
        need(result.size or self.has_empties)
        # Too many NaNs would hide other faults.
        need(2 * np.isfinite(result).sum() >= result.size)
        terms = max(terms, largest(result))
        need(terms < MAX_WHOLE)
        error += gain * sum(x.error for x in operands)
        if element.scale:
            need(error <= element.scale)
            to_tie = np.abs(result / element.scale % 1 - 0.5).min(initial=1)
            error = element.scale * (to_tie <= error / element.scale + 1e-3)
        elif error or largest(result % 1):
            error += ROUNDING * terms
            need(element == FLOAT and error <= MAX_ERROR * largest(result))
        excused = frozenset(excused).union(*(x.excused for x in operands))
        if litert_differs(syntax, result):
            excused |= {"export"}
        if np.isnan(result).any() and cancels(syntax, operands):
            excused |= {"vulkan"}
        value = self.declare(self.result_shape(result.shape), element, result, error, excused)
        text = syntax.format(*(x.name for x in operands))
        signature = (
            f"{operands[0].type} to"
            if syntax.split()[0] in ("cast", "quantize", "dequantize")
            else f"({types(operands)}) ->"
        )
        self.lines.append(f"{value.name} = graph.{text} : {signature} {value.type}")
        self.used += operands
        return value

    def mark(self):
        return [len(x) for x in (self.inputs, self.lines, self.used, self.values)]

    def undo(self, mark):
        for each, length in zip(
            (self.inputs, self.lines, self.used, self.values), mark, strict=True
        ):
            del each[length:]

    def attempt(self, step, value):
        """Returns the result of `step`, or None if it is unfit and so has left no trace."""
        mark = self.mark()
        try:
            with np.errstate(all="ignore"):
                return step(self, value)
        except UnfitError:
            self.undo(mark)
            return None

    @contextlib.contextmanager
    def region(self):
        visible = len(self.values)
        self.depth += 1
        try:
            yield
        finally:
            self.depth -= 1
            del self.values[visible:]

    def text(self):
        arguments = ", ".join(f"{x.name}: {x.type}" for x in self.inputs)
        return "\n".join(
            [
                f"func.func @main({arguments}) -> ({types(self.outputs)}) {{",
                *self.lines,
                f"return {names(self.outputs)} : {types(self.outputs)}",
                "}",
            ]
        )
