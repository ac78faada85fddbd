"""Steps that are layers, with the neighbors that fuse into them."""

import numpy as np

from support.random_graph.elementwise import add, clamp, multiply, product, rounding_twice, whole
from support.random_graph.graph import FLOAT, Element, largest, need
from support.random_graph.movement import reshape


class Weights:
    """A filter whose output channels lie along `axis`, and perhaps a bias."""

    def __init__(self, g, x, shape, axis):
        need(x.element == FLOAT or x.element.scale)
        need(0 < np.prod(shape) < 80_000)
        self.g, self.x, self.element, self.error = g, x, g.like(x.element), 0
        self.channels, self.axis = shape[axis], axis
        self.operands, self.bias = [], 0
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
            make = g.constant if g.chance(0.9) else g.input
            self.operands = [make(g.rng.integers(-2, 3, shape), FLOAT)]
        self.filter = self.operands[0].array
        if g.chance(0.7):
            self.operands.append(g.operand([self.channels], FLOAT))
            self.bias = self.operands[1].array
        need(not any(operand.error for operand in self.operands))

    def add_quantized(self, shape):
        g, depth = self.g, np.prod(shape) / self.channels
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
        self.filter = np.moveaxis(np.moveaxis(steps, self.axis, -1) * scales, -1, self.axis)
        if g.chance(0.7):
            bias = g.rng.integers(-30, 30, self.channels)
            self.operands.append(g.indices(bias))
            self.bias = bias * scales * self.x.element.scale

    def apply(self, name, attributes, compute, shape=(), error=0, excused=()):
        """`compute` takes the input's numbers and the filter's, and is linear in both."""
        x, others = self.x, [self.operands[0], *shape, *self.operands[1:]]
        result = compute(x.array, self.filter) + self.bias
        norms = np.moveaxis(abs(self.filter), self.axis, 0).reshape(self.channels, -1).sum(1)
        terms = norms.max() * largest(x.array) + largest(np.asarray(self.bias))
        return self.g.op(
            f"{name} {', '.join(['{}'] * (1 + len(others)))} {attributes}",
            [x, *others],
            result,
            self.element,
            gain=norms.max(),
            error=self.error + error * terms,
            terms=terms,
            excused=excused,
        )


class Window:
    def __init__(self, g, dilates=True):
        self.size = g.pick([(1, 1), (1, 1), (3, 3), (3, 3), (3, 3), (2, 2), (1, 3), (5, 2)])
        self.strides = g.pick([(1, 1), (1, 1), (1, 1), (2, 2), (1, 2), (3, 1)])
        self.dilations = g.pick([(2, 2), (1, 3)]) if dilates and g.chance(0.15) else (1, 1)
        self.padding = g.pick(["same", "same", "valid"])
        self.reach = [(n - 1) * d + 1 for n, d in zip(self.size, self.dilations, strict=True)]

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
        return g.op("pad {}, {}", [x, g.indices(amounts)], np.pad(x.array, amounts))
    return x


def scale_channels(g, x):
    """As in a batch norm, or the gate of squeeze and excitation."""
    shape = g.pick([x.shape[-1:], (1,) * (x.rank - 1) + x.shape[-1:], ()])
    return product(g, x, g.operand(shape, g.like(x.element)))


def shift_channels(g, x):
    shift = g.operand(x.shape[-1:], g.like(x.element))
    return g.op("add {}, {}", [x, shift], x.array + shift.array, g.like(x.element))


def with_neighbors(g, x, layer):
    if g.chance(0.2):
        x = g.attempt(scale_channels, x) or x
    x = layer(g, x)
    for step, share in [
        (scale_channels, 0.25),
        (shift_channels, 0.25),
        (add, 0.25),
        (multiply, 0.1),
        (whole, 0.8 * bool(x.error)),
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
        return np.concatenate([np.einsum("nhwcyx,oyxc->nhwo", *part) for part in parts], 3)

    # Winograd's form rounds, and spreads a NaN or an infinity over a tile.
    is_winograd = (x.element, window.reach, window.strides) == (FLOAT, [3, 3], (1, 1))
    excused = ["tuned"] * (is_winograd and not x.is_finite)
    return weights.apply("conv2d", window, compute, error=1e-6 * is_winograd, excused=excused)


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
    need(not (a.error or b.error) or (a.is_finite and b.is_finite))
    need(a.array.size * b.array.size < 1e8)
    arrays = [
        v.array.swapaxes(-1, -2) if f else v.array for v, f in zip((a, b), flips, strict=True)
    ]
    most = [largest(v) for v in arrays]
    return g.op(
        "matmul " + ", ".join("{}" + " transposed" * flip for flip in flips),
        [a, b],
        np.einsum("...ik,...kj->...ij", *arrays),
        gain=depth * (sum(most) + 1),
        terms=depth * most[0] * most[1],
    )


def pool(g, x):
    need(x.element == FLOAT or x.element.scale)
    x, window = as_image(g, x), Window(g, dilates=False)
    syntax = f"{{}} {list(window.size)} {window}"
    if g.chance(0.6):
        return g.op(f"max_pool {syntax}", [x], window.patches(x.array, -np.inf).max((4, 5)))
    means = window.patches(x.array).sum((4, 5)) / window.patches(np.ones(x.shape)).sum((4, 5))
    return g.op(f"avg_pool {syntax}", [x], means, error=1e-6 * largest(x.array))


def enlarge(g, x):
    """By powers of two, so that each position is exact."""
    need(x.element == FLOAT or x.element.scale)
    x, factors = as_image(g, x), g.pick([(2, 2), (1, 2), (4, 1)])
    need(x.array.size)
    result = x.array.repeat(factors[0], 1).repeat(factors[1], 2)
    return g.op("resize nearest {}, {}", [x, g.indices(result.shape[1:3])], result)


def layer(g, x):
    kind = g.pick([conv, conv, depthwise, depthwise, transposed_conv, dense, dense, matmul, matmul])
    return with_neighbors(g, x, kind if g.chance(0.85) else g.pick([pool, pool, enlarge]))


def block(g, x):
    """An inverted bottleneck, whose layers run as a chain if the image is large."""
    pointwise = Window(g, dilates=False)
    pointwise.size, pointwise.reach, pointwise.strides = (1, 1), [1, 1], (1, 1)
    x = with_neighbors(g, x, lambda g, x: conv(g, x, pointwise, g.pick([32, 37, 44])))
    x = with_neighbors(g, x, depthwise)
    return with_neighbors(g, x, lambda g, x: conv(g, x, pointwise, g.pick([5, 12, 35])))


def wide_conv(g, x):
    """With many channels in, this takes Winograd's form."""
    window = Window(g, dilates=False)
    window.size, window.reach, window.strides = (3, 3), [3, 3], (1, 1)
    return with_neighbors(g, x, lambda g, x: conv(g, x, window, g.pick([64, 67, 70])))
