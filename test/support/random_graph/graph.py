"""Builds a function of the graph dialect beside NumPy's values for it, and their bounds."""

import contextlib
from dataclasses import dataclass

import numpy as np

from support.mlir import element_of, name
from support.random_graph import samples
from support.random_graph.bounds import (
    MAX_WHOLE,
    everywhere,
    magnitude,
    monotone,
    round_to_float,
    round_to_grid,
)
from support.random_graph.excuses import excuse

SIZES = [1, 1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 19, 33]
MAX_RANK, MAX_ELEMENTS = 5, 80_000
# Most elements of a result must have a bound below this share of the largest.
MAX_ERROR = 1e-2


class UnfitError(Exception):
    """A step does not apply to its operand, or its result could not be checked."""


def need(condition):
    if not condition:
        raise UnfitError


def largest(array):
    return float(magnitude(array).max(initial=0))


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

    @property
    def is_float(self):
        return self.dtype[0] == "f"

    def store(self, reals):
        if self.scale:
            limits = np.iinfo(self.dtype)
            reals = np.clip(np.round(reals / self.scale) + self.zero, limits.min, limits.max)
        return np.asarray(reals).astype(self.dtype)

    def load(self, stored):
        return np.asarray((stored.astype("f8") - self.zero) * (self.scale or 1))


HALF, FLOAT, INT, LONG, BOOL = map(Element, ["f2", "f4", "i4", "i8", "?"])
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
    error: np.ndarray | float = 0
    is_constant: bool = False
    # The length of the layer's sums that it comes from, into which a later constant may be folded.
    depth: int = 0

    def __post_init__(self):
        self.error = self.error + np.zeros((*self.shape, 1))

    @property
    def shape(self):
        return self.array.shape

    @property
    def rank(self):
        return self.array.ndim

    @property
    def stated_shape(self):
        return self.type.removeprefix("tensor<").split("x")[: self.rank]

    @property
    def is_finite(self):
        return bool(np.isfinite(self.array).all())

    @property
    def is_exact(self):
        return not self.error.any()

    @property
    def stored(self):
        return self.element.store(self.array)


def names(values):
    return ", ".join(x.name for x in values)


def types(values):
    return ", ".join(x.type for x in values)


class Graph:
    def __init__(self, rng, *, kinds, is_dynamic, has_empties, has_specials):
        self.rng, self.kinds = rng, kinds
        self.is_dynamic, self.has_empties, self.has_specials = is_dynamic, has_empties, has_specials
        self.inputs, self.outputs, self.lines, self.used = [], [], [], []
        # What the next op can see.
        self.values = []
        self.depth = 0
        # For each line with a custom op, one that does the same without it.
        self.builtins = {}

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

    def samples(self, shape, element, kinds=None):
        need(np.prod(shape) <= MAX_ELEMENTS)
        kind = self.pick(kinds or (self.kinds if element == FLOAT else samples.WHOLE))
        array = np.array(kind(self.rng, tuple(shape)), "f4").astype("f8")
        if element == BOOL:
            return array > 0
        if element.scale and kind is samples.whole:
            most = self.pick([9, 40, 200])
            array = np.asarray(self.rng.integers(-most, most + 1, shape), "f8")
        if element == FLOAT and self.has_specials and array.size > 3 and self.chance(0.5):
            for _ in range(2):
                array.flat[self.rng.integers(array.size)] = self.pick([np.nan, np.inf, -np.inf])
        return array * (element.scale or 1)

    def declare(self, shape, element, array, error=0):
        name = f"%v{len(self.inputs)}_{len(self.lines)}_{len(self.values)}"
        array = np.asarray(array, "f8") if element.is_float else element.load(element.store(array))
        self.values.append(Value(name, tensor_type(shape, element), element, array, error))
        return self.values[-1]

    def result_shape(self, shape):
        """The compiler has to find what is static in a dynamic graph."""
        return "?" * len(shape) if self.is_dynamic else shape

    def input(self, array, element, dynamic_axes=None):
        need(np.size(array) <= MAX_ELEMENTS)
        if dynamic_axes is None:
            dynamic_axes = [i for i in range(np.ndim(array)) if self.chance(0.5 * self.is_dynamic)]
        shape = ["?" if axis in dynamic_axes else n for axis, n in enumerate(np.shape(array))]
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
        value.name, value.is_constant = self.literal(value.stored, element).name, True
        return value

    def indices(self, values):
        return self.literal(np.array(values, "i4"), INT)

    def operand(self, shape, element):
        """Returns an earlier value, which then has several users, or else a new one."""
        earlier = [x for x in self.values if (x.shape, x.element) == (tuple(shape), element)]
        if earlier and self.chance(0.6):
            return self.pick(earlier)
        if self.chance(0.12):
            # Folders look for these.
            need(np.prod(shape) <= MAX_ELEMENTS)
            return self.constant(np.full(shape, self.pick([0, 1, -1])), element)
        if self.chance(0.5):
            # Whole constants fold into a layer's weights without rounding them.
            return self.constant(self.samples(shape, element, samples.WHOLE), element)
        return self.input(self.samples(shape, element), element)

    def move(self, syntax, operands, compute, data=None):
        """An op that only picks elements. `compute` takes those of `data`, or the first operand."""
        return self.op(syntax, operands, *monotone(compute, *(data or operands[:1])))

    def op(self, syntax, operands, result, error=0, element=None, *, ulps=None):
        """`error` comes from the operands' bounds. A float op that rounds has `ulps`."""
        element, result = element or operands[0].element, np.asarray(result, "f8")
        need(result.ndim <= MAX_RANK and result.size <= MAX_ELEMENTS)
        need(result.size or self.has_empties)
        error = error + everywhere(np.zeros(result.shape))
        if element.is_float and ulps is not None:
            result, error = round_to_float(result, error, ulps, element.dtype)
        elif not element.is_float:
            need(np.isfinite(result).all() and largest(result) < MAX_WHOLE)
            error = round_to_grid(result, error, element) if element.scale else error
        # Too many NaNs or wide bounds would hide other faults.
        is_tight = error[..., 0] <= max(MAX_ERROR * largest(result), element.scale)
        need(2 * (is_tight & np.isfinite(result)).sum() >= result.size)
        error = error + excuse(syntax, operands, result)
        value = self.declare(self.result_shape(result.shape), element, result, error)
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

    @property
    def feeds(self):
        return name(x.stored for x in self.inputs)

    def text(self, has_kernels=True):
        arguments = ", ".join(f"{x.name}: {x.type}" for x in self.inputs)
        return "\n".join(
            [
                f"func.func @main({arguments}) -> ({types(self.outputs)}) {{",
                *(line if has_kernels else self.builtins.get(line, line) for line in self.lines),
                f"return {names(self.outputs)} : {types(self.outputs)}",
                "}",
            ]
        )
