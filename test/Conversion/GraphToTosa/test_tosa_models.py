"""Whole networks give LiteRT's outputs through TOSA and upstream's lowering."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from support.operator_grid import i32, window
from support.quantized_grid import Quantized
from support.tflite import RELU, RELU6, SAME, VALID, Model, options, read_model, run_litert
from support.tools import ROOT, assert_matches
from support.tosa import Arrays, convert, run_like

CORPUS = ROOT.parent / "shared/corpus/tflite"
PUBLISHED = [
    "mobilenet_v1_0.25_224_float",
    "mobilenet_v1_0.25_128_uint8",
    *[f"mlperf_{x}_{kind}" for x in ("ad", "kws", "resnet", "vww") for kind in ("float", "int8")],
]


class Network:
    """Adds layers with made-up weights, of floats or of one quantized type."""

    def __init__(self, dtype: str, *shape: int) -> None:
        self.dtype, self.rng = dtype, np.random.default_rng(0)
        self.m: Any = Model() if dtype == "f4" else Quantized(dtype)
        self.grid = self.make_grid()
        if dtype == "f4":
            self.x = self.m.input(self.rng.uniform(-2, 2, shape).astype("f4"))
        else:
            self.x = self.m.feed(*shape, grid=self.grid)
        self.channels = shape[-1]

    def make_grid(self) -> Any:
        return None if self.dtype == "f4" else self.m.grid(2)

    def add(self, code: str, operands: list[Any], table: Any = None, grid: Any = None) -> None:
        self.grid = grid or self.make_grid()
        self.x = self.m.op(code, operands, table, dtype=self.dtype, quantization=self.grid)

    def layer(self, code: str, shape: tuple[int, ...], axis: int, table: Any) -> None:
        self.channels = shape[axis]
        if self.dtype == "f4":
            gain = np.sqrt(2 * self.channels / np.prod(shape))
            weights = [self.rng.normal(0, gain, x).astype("f4") for x in (shape, self.channels)]
        else:
            weights = list(self.m.weights(self.grid, shape, axis))
            # The signal keeps its strength through the ReLUs.
            for index in weights:
                grid = self.m.graph.tensors[index].quantization
                grid.scale = [2 * scale for scale in grid.scale]
            bias = self.m.root.buffers[self.m.graph.tensors[weights[1]].buffer]
            kind = "i8" if self.dtype == "i2" else "i4"
            bias.data = (bias.data.view(kind) // 8).view("u1")
        self.add(code, [self.x, *weights], table)

    def conv(self, outputs: int, size: tuple[int, int], stride: int, activation: int) -> None:
        table = window("Conv2D", SAME, (stride, stride), activation=activation)
        self.layer("CONV_2D", (outputs, *size, self.channels), 0, table)

    def separable(self, outputs: int, stride: int) -> None:
        table = window("DepthwiseConv2D", SAME, (stride, stride), None, RELU6, depthMultiplier=1)
        self.layer("DEPTHWISE_CONV_2D", (1, 3, 3, self.channels), 3, table)
        self.conv(outputs, (1, 1), 1, RELU6)

    def dense(self, outputs: int, activation: int = 0) -> None:
        table = options("FullyConnected", fusedActivationFunction=activation)
        self.layer("FULLY_CONNECTED", (outputs, self.channels), 0, table)

    def classify(self, height: int, width: int, classes: int) -> list[int]:
        """Returns the features too, since a softmax hides small errors."""
        features = self.x
        table = window("Pool2D", VALID, filterHeight=height, filterWidth=width)
        self.add("AVERAGE_POOL_2D", [self.x], table, self.grid)
        self.add("RESHAPE", [self.x, i32(1, -1)], grid=self.grid)
        self.dense(classes)
        shares = None if self.dtype == "f4" else self.m.shares
        self.add("SOFTMAX", [self.x], options("Softmax", beta=1.0), shares)
        return [features, self.x]


def mobilenet(dtype: str) -> tuple[Any, list[int]]:
    """Also MLPerf Tiny's visual wake words."""
    n = Network(dtype, 1, 48, 48, 3)
    n.conv(8, (3, 3), 2, RELU6)
    for outputs, stride in [(16, 1), (32, 2), (32, 1), (64, 2), (64, 2)]:
        n.separable(outputs, stride)
    return n.m, n.classify(3, 3, 10)


def resnet(dtype: str) -> tuple[Any, list[int]]:
    n = Network(dtype, 1, 16, 16, 3)
    n.conv(16, (3, 3), 1, RELU)
    for outputs in (32, 64):
        start = n.x, n.grid, n.channels
        n.conv(outputs, (1, 1), 2, 0)
        shortcut, (n.x, n.grid, n.channels) = n.x, start
        n.conv(outputs, (3, 3), 2, RELU)
        n.conv(outputs, (3, 3), 1, 0)
        n.add("ADD", [shortcut, n.x], options("Add", fusedActivationFunction=RELU))
    return n.m, n.classify(4, 4, 10)


def keyword_spotter(dtype: str) -> tuple[Any, list[int]]:
    n = Network(dtype, 1, 49, 10, 1)
    n.conv(32, (10, 4), 2, RELU)
    n.separable(32, 1)
    return n.m, n.classify(25, 5, 12)


def autoencoder(dtype: str) -> tuple[Any, list[int]]:
    n = Network(dtype, 1, 640)
    for outputs in (128, 8, 128):
        n.dense(outputs, RELU)
    n.dense(640)
    return n.m, [n.x]


def check(path: Path, feeds: Arrays, folder: Path) -> Arrays:
    expected: Arrays = run_litert(path, feeds)
    for name, actual in run_like(convert(path, folder), feeds, expected).items():
        assert_matches(actual, expected[name])
    return expected


@pytest.mark.parametrize("dtype", ["f4", "i1", "u1"])
@pytest.mark.parametrize("build", [mobilenet, resnet, keyword_spotter, autoencoder])
def test_built(build: Callable[[str], tuple[Any, list[int]]], dtype: str, tmp_path: Path) -> None:
    model, outputs = build(dtype)
    first, *_ = check(model.save(tmp_path, outputs), model.feeds, tmp_path).values()
    assert len(np.unique(first)) > 30


@pytest.mark.parametrize("name", PUBLISHED)
def test_published(name: str, tmp_path: Path) -> None:
    path = CORPUS / f"{name}.tflite"
    if not path.exists():
        pytest.skip("the corpus is not beside the checkout")
    graph = read_model(path).subgraphs[0]
    tensor = graph.tensors[graph.inputs[0]]
    # Blocks, since white noise would average out in a deep network.
    coarse = np.random.default_rng(0).random([min(size, 5) for size in tensor.shape])
    unit = coarse[np.ix_(*[np.arange(n) * min(n, 5) // n for n in tensor.shape])]
    x = {
        0: unit.astype("f4"),
        3: (unit * 256).astype("u1"),
        9: np.floor(unit * 256 - 128).astype("i1"),
    }
    check(path, {tensor.name.decode(): x[tensor.type]}, tmp_path)
