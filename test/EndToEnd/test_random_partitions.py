"""Neither partitions nor folded reshapes change the numbers of a random network."""

import os

import numpy as np
import pytest
from support.operator_grid import i32, window
from support.pieces import Chain, partition, read_operators, write_profile
from support.quantized_grid import Quantized
from support.tflite import RELU, SAME, Model, options, run_litert
from support.tools import assert_matches, call, run

SEEDS = range(int(os.environ.get("XLAKIT_RANDOM_GRAPHS", 24)))


class Network:
    """Its tensors keep the batch as their first dimension. Every third one is int8."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.is_quantized = seed % 3 == 2
        self.model = Quantized("i1") if self.is_quantized else Model()
        self.grid = (1 / 32, 3) if self.is_quantized else None
        shape = (self.pick(1, 1, 1, 2), 4, 6, 2)
        first = self.model.input(self.values(*shape), "x", self.grid)
        self.shapes, self.names, chain = {first: shape}, [], [first]
        for _ in range(self.rng.integers(4, 16)):
            x = chain[-1] if self.rng.random() < 0.7 else self.pick(*chain)
            chain.append(self.pick(*STEPS)(self, x, self.shapes[x]))
        read = {x for op in self.model.graph.operators for x in op.inputs}
        self.outputs = sorted({*(set(chain) - read), self.pick(*chain[1:])})

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def values(self, *shape):
        reals = self.rng.uniform(-2, 2, shape)
        return (reals * 32).astype("i1") if self.is_quantized else reals.astype("f4")

    def weights(self, *shape, axis=0):
        if self.is_quantized:
            return self.model.weights(self.grid, shape, axis, per_channel=len(shape) > 2)
        depth = np.float32(np.prod(shape) / shape[axis])
        return self.values(*shape) / np.sqrt(depth), self.values(shape[axis])

    def add(self, code, operands, shape, table=None):
        dtype = "i1" if self.is_quantized else "f4"
        result = self.model.op(code, operands, table, dtype=dtype, quantization=self.grid)
        self.shapes[result] = tuple(shape)
        self.names.append(self.model.graph.tensors[result].name)
        return result


def reshape(n, x, shape, rank=None):
    rest, sizes = int(np.prod(shape[1:])), []
    for _ in range((rank or n.pick(2, 3, 4, 4, 5)) - 2):
        sizes.append(n.pick(*(size for size in (1, 2, 3, 4) if rest % size == 0)))
        rest //= sizes[-1]
    return n.add("RESHAPE", [x, i32(-1, *sizes, rest)], [shape[0], *sizes, rest])


def unit_axis(n, x, shape):
    if 1 in shape[1:] and len(shape) > 2:
        axis = shape.index(1, 1)
        table = options("Squeeze", squeezeDims=[axis])
        return n.add("SQUEEZE", [x], shape[:axis] + shape[axis + 1 :], table)
    return n.add("EXPAND_DIMS", [x, i32(1)], [shape[0], 1, *shape[1:]])


def conv(n, x, shape):
    if len(shape) != 4 or n.pick(0, 1):
        x = reshape(n, x, shape, 4)
    *image, channels = n.shapes[x]
    side, settings = n.pick(1, 2, 3, 3), {"activation": n.pick(0, RELU)}
    if n.pick(0, 0, 1):
        table = window("DepthwiseConv2D", SAME, depthMultiplier=1, **settings)
        weights = n.weights(1, side, side, channels, axis=3)
        return n.add("DEPTHWISE_CONV_2D", [x, *weights], n.shapes[x], table)
    table = window("Conv2D", SAME, **settings)
    return n.add("CONV_2D", [x, *n.weights(4, side, side, channels)], [*image, 4], table)


def dense(n, x, shape):
    if n.pick(0, 1):
        x = reshape(n, x, shape, 2)
    *rows, depth = n.shapes[x]
    table = options("FullyConnected", keepNumDims=True, fusedActivationFunction=n.pick(0, RELU))
    return n.add("FULLY_CONNECTED", [x, *n.weights(6, depth)], [*rows, 6], table)


def unary(n, x, shape):
    code = n.pick("RELU", "RELU6", "ABS", *([] if n.is_quantized else ["LOGISTIC", "SOFTMAX"]))
    return n.add(code, [x], shape, options("Softmax", beta=1.0) if code == "SOFTMAX" else None)


def binary(n, x, shape):
    other = n.pick(*(y for y, its in n.shapes.items() if its == shape))
    if n.pick(0, 1):
        sizes = n.pick((), (1, 1), shape[-1:], shape[1:], (1, *shape[1:]))
        other = n.model.constant(n.values(*sizes), n.grid)
    kind = n.pick("Add", "Sub", "Mul")
    return n.add(kind.upper(), list(n.rng.permutation([x, other])), shape, options(kind))


def move(n, x, shape):
    axis, sizes = int(n.rng.integers(1, len(shape))), list(shape)
    kind, at_axis = n.rng.integers(5), np.eye(len(shape), dtype="i4")[axis]
    if kind == 0:
        sizes[axis] *= 2
        table = options("Concatenation", axis=axis)
        return n.add("CONCATENATION", [x, unary(n, x, shape)], sizes, table)
    if kind == 1 and len(shape) < 5:
        sizes[axis] += 1
        return n.add("PAD", [x, np.stack([at_axis, 0 * at_axis], 1)], sizes)
    if kind == 2 and sizes[axis] > 1 and len(shape) < 5:
        sizes[axis] -= 1
        return n.add("SLICE", [x, at_axis, np.full(len(shape), -1, "i4")], sizes)
    if kind == 3 and len(shape) > 2:
        keeps = n.pick(False, True)
        sizes[axis : axis + 1] = [1] * keeps
        return n.add("REDUCE_MAX", [x, i32(axis)], sizes, options("Reducer", keepDims=keeps))
    order = [0, *n.rng.permutation(range(1, len(shape)))]
    return n.add("TRANSPOSE", [x, i32(*order)], [shape[i] for i in order])


STEPS = [reshape, reshape, unit_axis, conv, conv, dense, dense, unary, unary, binary, binary, move]
OPERATORS = """ABS ADD CONCATENATION CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED LOGISTIC MUL PAD
    REDUCE_MAX RELU RELU6 RESHAPE SLICE SOFTMAX SUB TRANSPOSE""".split()


def make_profile(n):
    profile = {"ops": {name: {} for name in OPERATORS if n.rng.random() < 0.85}}
    choices = {
        "max_partitions": n.pick(1, 2),
        "boundary_rank": 4,
        # LiteRT's integer convolution does not round as its dense layer does.
        "dense_as_conv": not n.is_quantized,
        "merges": [{"ops": "flatten", "into_next": "FULLY_CONNECTED"}],
    }
    return profile | {key: value for key, value in choices.items() if n.pick(0, 1)}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("accelerator", ["tidl", "random"])
def test_pieces_give_the_models_outputs(tmp_path, accelerator, seed):
    n = Network(seed)
    path, folder = n.model.save(tmp_path, n.outputs), tmp_path / "pieces"
    profile = {"boundary_rank": 4}
    if accelerator == "random":
        profile = make_profile(n)
        accelerator = write_profile(tmp_path, **profile)
    layers = [name for name in n.names if name.startswith(("conv", "fully", "add"))]
    rules = ["flatten", "reshape", "RESHAPE", "3", "RELU", "MUL", *layers]
    rules += [name[:3] + "*" for name in layers]
    denied = [n.pick(*rules) for _ in range(n.pick(0, 1, 2))]
    report = partition(path, accelerator, "-o", folder, *(f"--deny={rule}" for rule in denied))

    chain = Chain(folder)
    actual = chain(n.model.feeds)
    for name, expected in run_litert(path, n.model.feeds).items():
        assert_matches(actual[name], expected)

    assert len(chain.offloaded) == len(report["partitions"]) <= profile.get("max_partitions", 16)
    for op in report["ops"]:
        is_offloaded = op["runs_on"].startswith("npu")
        assert is_offloaded == (op["reason"] is None)
        assert not (is_offloaded and {op["op"], op["kind"], *op["nodes"]} & set(denied))
    for piece in chain.offloaded:
        if "boundary_rank" in profile:
            assert {len(x["shape"]) for x in piece["inputs"] + piece["outputs"]} == {4}
        for name, producers in read_operators(folder / piece["file"]):
            assert name not in denied
            if "RESHAPE" in producers and "RESHAPE" not in profile.get("ops", {}):
                assert name == "FULLY_CONNECTED"
            assert name in [*profile.get("ops", OPERATORS), "RESHAPE"]


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_folded_reshapes_give_the_same_outputs(tmp_path, seed):
    n = Network(seed)
    path, folded = n.model.save(tmp_path, n.outputs), tmp_path / "folded.mlirbc"
    dynamic = ["--input-shape", "x=?,4,6,2"] if n.pick(0, 1) else []
    source = call("xla-translate", "--tflite-to-mlir", path, *dynamic).stdout
    call("xla-opt", "--fold-reshape", "--emit-bytecode", "-o", folded, input=source)
    # The tuned path rounds bytes in its own way, folded or not.
    flags = ["-O0"] if n.is_quantized else n.pick([], ["-O0"])
    actual = run(folded, tmp_path, n.model.feeds, *flags)
    for name, expected in run(path, tmp_path, n.model.feeds, "-O0").items():
        assert_matches(actual[name], expected)

    lines = call("xla-opt", folded).stdout.splitlines()
    reshapes = {x.split()[0] for x in lines if x.split()[2:3] == ["graph.reshape"]}
    layers = [x.split()[3].rstrip(",") for x in lines if "conv2d" in x or "graph.dense" in x]
    assert not reshapes & set(layers)
