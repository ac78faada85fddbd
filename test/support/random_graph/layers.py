"""Steps that are layers, with the neighbors that fuse into them."""

import numpy as np

from support.random_graph.bounds import (
    HUGE,
    accumulation,
    each_path,
    everywhere,
    is_fractional,
    magnitude,
    multiplied,
    summed,
    unknown,
)
from support.random_graph.elementwise import (
    add,
    clamp,
    compare,
    multiply,
    product,
    ratio,
    rounding_twice,
    total,
    whole,
)
from support.random_graph.functions import root
from support.random_graph.graph import FLOAT, Element, Value, largest, need
from support.random_graph.movement import reshape

# The scales that follow a layer may be folded into it, and its sums must survive them.
HEADROOM = 2**7


def sum_of_products(compute, depth, a, b, bias=None):
    """Returns the result and its bound. `compute` is linear in each operand."""
    result, (terms, error) = compute(a.array, b.array), multiplied(compute, a, b)
    if bias:
        result, error = result + bias.array, error + bias.error
        terms = terms + everywhere(magnitude(bias.array)) + bias.error
    if a.element != FLOAT:
        return result, error
    is_inexact = terms * HEADROOM >= 2**24
    if is_fractional(b).any() or (bias and is_fractional(bias).any()):
        is_inexact = True
    elif is_fractional(a).any():
        is_inexact = is_inexact | (
            each_path(lambda x: compute(x, magnitude(b.array)), 1.0 * is_fractional(a)) > 0
        )
    return result, error + accumulation(terms, depth, is_inexact) + unknown(terms * HEADROOM > HUGE)


class Weights:
    """A filter whose output channels lie along `axis`, and perhaps a bias."""

    def __init__(self, g, x, shape, axis):
        need(x.element == FLOAT or x.element.scale)
        need(0 < np.prod(shape) < 80_000)
        self.g, self.x, self.element, self.error = g, x, g.like(x.element), 0
        self.channels, self.axis = shape[axis], axis
        self.operands, self.bias, self.depth = [], None, int(np.prod(shape)) // self.channels
        if x.element.scale:
            self.add_quantized(shape)
        else:
            self.add_floats(shape)

    def add_floats(self, shape):
        g = self.g
        earlier = [w for w in g.values if (w.shape, w.element) == (shape, FLOAT) and w.is_finite]
        if earlier and g.chance(0.7):
            self.operands = [g.pick(earlier)]
        else:
            weights = g.rng.integers(-2, 3, shape)
            # Only weights that look trained take Winograd's form.
            if g.chance(0.8 if self.depth > 250 else 0.3):
                weights = np.float32(g.rng.normal(size=shape) / np.sqrt(self.depth))
            # With no negative weight, nothing cancels.
            weights = abs(weights) if g.chance(0.3) else weights
            self.operands = [(g.constant if g.chance(0.9) else g.input)(weights, FLOAT)]
        self.filter = self.operands[0]
        if g.chance(0.6):
            self.bias = g.operand([self.channels], FLOAT)
            self.operands.append(self.bias)

    def add_quantized(self, shape):
        g, depth = self.g, self.depth
        dtype = self.element.dtype
        count = self.channels if dtype == "i1" and g.chance(0.7) else 1
        if g.chance(0.8):
            # These multipliers round once and never tie, so that all paths agree to the bit. Few
            # weights are not zero, or the results would saturate.
            multipliers = g.rng.choice([1, 2 / 3, 3 / 5], count)
            steps = g.rng.choice([-1, 1], shape) * (g.rng.random(shape) < 4 / depth)
        else:
            multipliers = g.rng.uniform(0.5, 1.5, count) / 100 / np.sqrt(depth)
            steps = g.rng.integers(-127, 128, shape)
        self.error = rounding_twice(multipliers.max(), self.element)
        scales = np.float32(multipliers * self.element.scale / self.x.element.scale).astype("f8")
        zero = 128 * (dtype == "u1")
        listed = ", ".join(f"{scale:.17e}" for scale in scales)
        element = f"!quant.uniform<i8:f32:{self.axis}, {{{listed}}}>"
        stored = (steps + zero).astype(dtype)
        self.operands = [g.literal(stored, element if count > 1 else Element(dtype, *scales, zero))]
        reals = np.moveaxis(np.moveaxis(steps, self.axis, -1) * scales, -1, self.axis)
        self.filter = Value("", "", FLOAT, reals)
        if g.chance(0.7):
            bias = g.rng.integers(-30, 30, self.channels)
            self.operands.append(g.indices(bias))
            self.bias = Value("", "", FLOAT, bias * scales * self.x.element.scale)

    def apply(self, name, attributes, compute, shape=()):
        """`compute` takes the input's numbers and the filter's, and is linear in both."""
        operands = [self.x, self.operands[0], *shape, *self.operands[1:]]
        syntax = f"{name} {', '.join(['{}'] * len(operands))} {attributes}"
        result, bound = sum_of_products(compute, self.depth, self.x, self.filter, self.bias)
        y = self.g.op(syntax, operands, result, bound + self.error, self.element, ulps=0)
        y.depth = self.depth * (self.element == FLOAT)
        return y


class Window:
    def __init__(self, g, dilates=True):
        self.size = g.pick([(1, 1), (1, 1), (3, 3), (3, 3), (3, 3), (2, 2), (1, 3), (5, 2)])
        self.strides = g.pick([(1, 1), (1, 1), (1, 1), (2, 2), (1, 2), (3, 1)])
        self.dilations = g.pick([(2, 2), (1, 3)]) if dilates and g.chance(0.15) else (1, 1)
        self.padding = g.pick(["same", "same", "valid"])
        self.reach = [(n - 1) * d + 1 for n, d in zip(self.size, self.dilations, strict=True)]

    @classmethod
    def square(cls, g, side):
        window = cls(g, dilates=False)
        window.size, window.reach, window.strides = (side, side), [side, side], (1, 1)
        return window

    def __str__(self):
        dilations = f" dilations {list(self.dilations)}" * (self.dilations != (1, 1))
        return f"{self.padding} strides {list(self.strides)}{dilations}"

    def margins(self, image):
        totals = [
            max((n - 1) // stride * stride + reach - n, 0) * (self.padding == "same")
            for n, stride, reach in zip(image, self.strides, self.reach, strict=True)
        ]
        return [(total // 2, total - total // 2) for total in totals]

    def patches(self, x, fill=0):
        """Returns them by batch, row, column and channel, and then the window's row and column."""
        need(x.shape[1] and x.shape[2])
        x = np.pad(x, [(0, 0), *self.margins(x.shape[1:3]), (0, 0)], constant_values=fill)
        need(x.shape[1] >= self.reach[0] and x.shape[2] >= self.reach[1])
        views = np.lib.stride_tricks.sliding_window_view(x, self.reach, (1, 2))
        (down, across), (dy, dx) = self.strides, self.dilations
        return views[:, ::down, ::across, :, ::dy, ::dx]


def as_image(g, x):
    x = x if x.rank == 4 else reshape(g, x, 4)
    if g.chance(0.15):
        amounts = [(0, 0), *g.rng.integers(0, 3, (2, 2)), (0, 0)]
        return g.move("pad {}, {}", [x, g.indices(amounts)], lambda a: np.pad(a, amounts))
    return x


def scale_channels(g, x):
    """As in a batch norm, or the gate of squeeze and excitation."""
    shape = g.pick([x.shape[-1:], (1,) * (x.rank - 1) + x.shape[-1:], ()])
    return product(g, x, g.operand(shape, g.like(x.element)))


def shift_channels(g, x):
    return total(g, x, g.operand(x.shape[-1:], g.like(x.element)))


def find_zeros(g, x):
    """As a mask is updated."""
    return compare(g, x, g.constant(np.zeros(()), x.element))


def probe(g, x):
    """Leaves an output that makes much of a small error, and passes `x` on."""
    g.pick([find_zeros, find_zeros, compare, root, ratio])(g, x)
    return x


def with_neighbors(g, x, layer):
    if g.chance(0.2):
        x = g.attempt(scale_channels, x) or x
    x = layer(g, x)
    x = (g.chance(0.1) and g.attempt(probe, x)) or x
    for step, share in [
        (scale_channels, 0.25),
        (shift_channels, 0.25),
        (add, 0.25),
        (multiply, 0.1),
        (whole, 0.3 * (not x.is_exact)),
        (probe, 0.2),
        (clamp, 0.9 if largest(x.array) > 999 else 0.4),
    ]:
        x = (g.chance(share) and g.attempt(step, x)) or x
    return x


def conv(g, x, window=None, channels=None):
    x, window = as_image(g, x), window or Window(g)
    inputs = x.shape[3]
    groups = g.pick([n for n in (1, 2, 3) if inputs % n == 0]) if g.chance(0.1) else 1
    channels = groups * (channels or g.pick([inputs // groups, g.size(), g.size()]))
    weights = Weights(g, x, (channels, *window.size, inputs // groups), 0)

    def compute(image, filters):
        parts = zip(
            np.split(window.patches(image), groups, 3), np.split(filters, groups), strict=True
        )
        return np.concatenate([np.tensordot(*part, [(4, 5, 3), (1, 2, 3)]) for part in parts], 3)

    return weights.apply("conv2d", window, compute)


def depthwise(g, x, window=None):
    x, window = as_image(g, x), window or Window(g)
    multiplier = g.pick([2, 3]) if g.chance(0.15) else 1
    weights = Weights(g, x, (1, *window.size, x.shape[3] * multiplier), 3)

    def compute(image, filters):
        patches = window.patches(image.repeat(multiplier, 3))
        return np.einsum("nhwcyx,yxc->nhwc", patches, filters[0])

    return weights.apply("depthwise_conv2d", window, compute)


def transposed_conv(g, x):
    x, window = as_image(g, x), Window(g, dilates=False)
    need(x.array.size)
    sizes = [
        n * stride if window.padding == "same" else (n - 1) * stride + reach
        for n, stride, reach in zip(x.shape[1:3], window.strides, window.reach, strict=True)
    ]
    shape = [x.shape[0], *sizes, g.pick([1, 3, 8])]
    weights = Weights(g, x, (shape[3], *window.size, x.shape[3]), 0)

    def compute(image, filters):
        (top, _), (left, _) = margins = window.margins(sizes)
        sums = np.pad(np.zeros(shape), [(0, 0), *margins, (0, 0)])
        for dy, dx in np.ndindex(*window.size):
            places = sums[:, dy :: window.strides[0], dx :: window.strides[1]]
            terms = np.einsum("nhwc,oc->nhwo", image, filters[:, dy, dx])
            places[:, : image.shape[1], : image.shape[2]] += terms
        return sums[:, top : top + sizes[0], left : left + sizes[1]]

    return weights.apply("transpose_conv2d", window, compute, [g.indices(shape)])


def dense(g, x):
    need(x.rank)
    weights = Weights(g, x, (g.pick([x.shape[-1], g.size(), g.size()]), x.shape[-1]), 0)
    return weights.apply("dense", "", lambda rows, w: np.einsum("...i,oi->...o", rows, w))


def matmul(g, x):
    need(x.rank > 1 and x.element.dtype in ("f4", "i1"))
    is_left, flips = g.chance(0.7), [g.chance(0.3), g.chance(0.3)]
    depth = x.shape[-1 if is_left != flips[0] else -2]
    batch = g.pick([(), (), x.shape[:-2], tuple(g.pick([1, n]) for n in x.shape[:-2])])
    matrix = (depth, g.pick([depth, g.size()]))[:: 1 if is_left != flips[1] else -1]
    order = slice(None, None, 1 if is_left else -1)
    (a, b), flips = [x, g.operand(batch + matrix, x.element)][order], flips[order]
    need(a.array.size * b.array.size < 1e8)

    def compute(*arrays):
        left, right = (v.swapaxes(-1, -2) if f else v for v, f in zip(arrays, flips, strict=True))
        return np.einsum("...ik,...kj->...ij", left, right)

    syntax = "matmul " + ", ".join("{}" + " transposed" * flip for flip in flips)
    y = g.op(syntax, [a, b], *sum_of_products(compute, depth, a, b), ulps=0)
    y.depth = depth * (x.element == FLOAT)
    return y


def pool(g, x):
    need(x.element == FLOAT or x.element.scale)
    x, window = as_image(g, x), Window(g, dilates=False)
    syntax = f"{{}} {list(window.size)} {window}"
    if g.chance(0.6):
        return g.move(f"max_pool {syntax}", [x], lambda a: window.patches(a, -np.inf).max((4, 5)))
    sums, error = summed(lambda a: window.patches(a).sum((4, 5)), np.prod(window.size), x)
    counts = window.patches(np.ones(x.shape)).sum((4, 5))
    return g.op(f"avg_pool {syntax}", [x], sums / counts, error / everywhere(counts), ulps=4)


def enlarge(g, x):
    """By powers of two, so that each position is exact."""
    need(x.element == FLOAT or x.element.scale)
    x, factors = as_image(g, x), g.pick([(2, 2), (1, 2), (4, 1)])
    need(x.array.size)
    size = g.indices(np.multiply(x.shape[1:3], factors))
    return g.move(
        "resize nearest {}, {}", [x, size], lambda a: a.repeat(factors[0], 1).repeat(factors[1], 2)
    )


def layer(g, x):
    kind = g.pick([conv, conv, depthwise, depthwise, transposed_conv, dense, dense, matmul, matmul])
    return with_neighbors(g, x, kind if g.chance(0.85) else g.pick([pool, pool, enlarge]))


def block(g, x):
    """An inverted bottleneck, whose layers run as a chain if the image is large."""
    pointwise = Window.square(g, 1)
    x = with_neighbors(g, x, lambda g, x: conv(g, x, pointwise, g.pick([32, 37, 44])))
    x = with_neighbors(g, x, depthwise)
    return with_neighbors(g, x, lambda g, x: conv(g, x, pointwise, g.pick([5, 12, 35])))


def wide_conv(g, x):
    """With many channels in, this takes Winograd's form."""
    window = Window.square(g, 3)
    return with_neighbors(g, x, lambda g, x: conv(g, x, window, g.pick([32, 35, 40])))
