"""Models of a few unrelated layers, in seeded sizes that suit no tile, or all of them."""

import numpy as np

from support.mlir import constant

SIZES = [1, 3, 4, 7, 8, 12, 16, 21, 32, 40, 64, 65]


def tensor(shape, element="f32"):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"


def quantized(scale, zero_point=0, storage="i8"):
    return f"!quant.uniform<{storage}:f32, {scale:.9e}:{zero_point}>"


class Layers:
    """Each layer has inputs and an output of its own. A value is its name and its type."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.feeds, self.arguments, self.lines, self.results = {}, [], [], []

    def pick(self, choices=SIZES):
        return choices[self.rng.integers(len(choices))]

    def make(self, shape, is_int8):
        if is_int8:
            return self.rng.integers(-127, 128, shape, "i1")
        # So that half precision loses nothing of them.
        return self.rng.normal(size=shape).astype("f2").astype("f4")

    def input(self, shape, is_int8=False):
        name = f"input_{len(self.feeds)}"
        self.feeds[name] = self.make(shape, is_int8)
        self.arguments.append((f"%{name}", tensor(shape, quantized(1, 3) if is_int8 else "f32")))
        return self.arguments[-1]

    def add(self, op, kind):
        self.lines.append(f"%{len(self.lines)} = {op}")
        return f"%{len(self.lines) - 1}", kind

    def weights(self, shape, is_int8=False):
        kind = tensor(shape, quantized(1) if is_int8 else "f32")
        return self.add(constant(self.make(shape, is_int8)) + f" as {kind}" * is_int8, kind)

    def bias(self, size, is_int8):
        if not is_int8:
            return self.weights([size])
        kind = tensor([size], quantized(1, storage="i32"))
        return self.add(f"{constant(self.rng.integers(-999, 999, size, 'i4'))} as {kind}", kind)

    def op(self, syntax, operands, kind):
        """`syntax` has a {} for each operand."""
        names, kinds = zip(*operands, strict=True)
        return self.add(f"graph.{syntax.format(*names)} : ({', '.join(kinds)}) -> {kind}", kind)

    def output(self, value):
        """Names the lines since the last output after this one."""
        location = f' loc("output_{len(self.results)}")'
        self.lines = [line if "loc(" in line else line + location for line in self.lines]
        self.results.append(value)

    def text(self):
        names, kinds = (", ".join(column) for column in zip(*self.results, strict=True))
        arguments = ", ".join(": ".join(argument) for argument in self.arguments)
        body = "\n".join([*self.lines, f"return {names} : {kinds}"])
        return f"func.func @main({arguments}) -> ({kinds}) {{\n{body}\n}}"


def sum_type(shape, terms, is_int8):
    """Few of the quantized sums saturate."""
    return tensor(shape, quantized(130 * terms**0.5, -5) if is_int8 else "f32")


def pick_window(m):
    """Returns an image's batch, height and width; a window; its syntax; and the result's three."""
    image, window = [m.pick([1, 2]), m.pick([5, 8, 14]), m.pick([7, 8, 11])], m.pick([1, 2, 3, 5])
    stride, padding = m.pick([1, 1, 2]), m.pick(["same", "valid"])
    lost = window - 1 if padding == "valid" else 0
    result = [image[0], *(-(-(size - lost) // stride) for size in image[1:])]
    return image, window, f"{padding} strides [{stride}, {stride}]", result


def convolution(m, is_int8=False, groups=1):
    image, window, syntax, result = pick_window(m)
    depth, count = m.pick(), groups * m.pick()
    x = m.input([*image, groups * depth], is_int8)
    w = m.weights([count, window, window, depth], is_int8)
    kind = sum_type([*result, count], window * window * depth, is_int8)
    m.output(m.op("conv2d {}, {}, {} " + syntax, [x, w, m.bias(count, is_int8)], kind))


def depthwise(m, is_int8=False):
    image, window, syntax, result = pick_window(m)
    depth = m.pick()
    count = depth * m.pick([1, 1, 2])
    x, w = m.input([*image, depth], is_int8), m.weights([1, window, window, count], is_int8)
    kind = sum_type([*result, count], window * window, is_int8)
    m.output(m.op("depthwise_conv2d {}, {}, {} " + syntax, [x, w, m.bias(count, is_int8)], kind))


def transposed(m):
    image, window, syntax, small = pick_window(m)
    depth, count = m.pick(), m.pick()
    x, w = m.input([*small, depth]), m.weights([count, window, window, depth])
    shape = m.add(constant(np.array([*image, count], "i4")), tensor([4], "i32"))
    m.output(m.op("transpose_conv2d {}, {}, {} " + syntax, [x, w, shape], tensor([*image, count])))


def pool(m, is_int8=False):
    image, window, syntax, result = pick_window(m)
    depth = m.pick()
    op = f"{m.pick(['avg', 'max'])}_pool {{}} [{window}, {window}] {syntax}"
    kind = tensor([*result, depth], quantized(1, 3) if is_int8 else "f32")
    m.output(m.op(op, [m.input([*image, depth], is_int8)], kind))


def dense(m, is_int8=False):
    rows, depth, count = m.pick(), m.pick([37, 256, 600, 1024]), m.pick()
    x, w = m.input([rows, depth], is_int8), m.weights([count, depth], is_int8)
    kind = sum_type([rows, count], depth, is_int8)
    m.output(m.op("dense {}, {}, {}", [x, w, m.bias(count, is_int8)], kind))


def product(m, batch=()):
    rows, depth, columns = m.pick(), m.pick(), m.pick()
    steps = m.pick([1, -1]), m.pick([1, -1])
    x = m.input([*batch, *[rows, depth][:: steps[0]]])
    y = m.input([*m.pick([batch, batch[1:]]), *[depth, columns][:: steps[1]]])
    syntax = ", ".join("{}" + " transposed" * (step < 0) for step in steps)
    m.output(m.op(f"matmul {syntax}", [x, y], tensor([*batch, rows, columns])))


def reduction(m, axis):
    shape = [m.pick([1, 3, 8]), m.pick(), m.pick()]
    shape[axis] = m.pick([50, 256, 1001])
    result = shape[:axis] + shape[axis + 1 :]
    op = f"reduce {m.pick(['sum', 'mean', 'max'])} {{}} axes [{axis}]"
    m.output(m.op(op, [m.input(shape)], tensor(result)))


def arg_max(m):
    rows = m.pick()
    m.output(m.op("arg_max {} axis 1", [m.input([rows, m.pick([50, 300])])], tensor([rows], "i32")))


def softmax(m, x=None):
    name, kind = x or m.input([m.pick(), m.pick([10, 64, 333])])
    return m.add(f"graph.softmax {name} : {kind}", kind)


def attention(m):
    heads, queries, keys, depth = m.pick([1, 3]), m.pick(), m.pick(SIZES[2:]), m.pick([4, 8, 12])
    q, k, v = (m.input([heads, count, depth]) for count in (queries, keys, keys))
    scores = m.op("matmul {}, {} transposed", [q, k], tensor([heads, queries, keys]))
    m.output(m.op("matmul {}, {}", [softmax(m, scores), v], q[1]))


def normalization(m):
    x = m.input([m.pick(), m.pick([24, 100, 256])])
    m.output(m.op("l2_normalize {}", [x], x[1]))


def elementwise(m):
    shape = [m.pick(), m.pick(), m.pick()]
    m.output(m.op("add {}, {}", [m.input(shape), m.input(shape[2:])], tensor(shape)))


FAMILIES = {
    "convolutions": lambda m: [
        convolution(m),
        convolution(m, groups=m.pick([2, 3])),
        depthwise(m),
        transposed(m),
    ],
    "products": lambda m: [dense(m), product(m), product(m, batch=(2, 3)), elementwise(m)],
    "reductions": lambda m: [reduction(m, 1), reduction(m, 2), arg_max(m), pool(m)],
    "rows": lambda m: [m.output(softmax(m)), normalization(m), attention(m)],
    "int8": lambda m: [layer(m, True) for layer in (convolution, depthwise, dense, pool)],
}
