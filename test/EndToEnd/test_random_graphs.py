"""Random graphs give NumPy's numbers, however they are fused and wherever their buffers lie."""

import numpy as np
import pytest
from support.random_graph import (
    IMPORT_PASSES,
    SEEDS,
    build_kernels,
    check_outputs,
    flags_of,
    generate,
    samples,
)
from support.random_graph.graph import FLOAT, Graph
from support.random_graph.layers import Window, conv, find_zeros
from support.tflite import run_litert
from support.tools import PATHS, call, compile_model, export_model, run


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    return build_kernels(tmp_path_factory.mktemp("kernels"))


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("seed", SEEDS)
def test_compiled(seed, path, kernels, tmp_path):
    graph, model = generate(seed), tmp_path / "model.mlir"
    model.write_text(graph.text())
    library = ["--custom-op-lib", kernels]
    compiled = compile_model(model, tmp_path, *PATHS[path], *flags_of(seed, path), *library)
    outputs = run(compiled, tmp_path, graph.feeds, "--threads", 3, *library)
    check_outputs(graph, outputs.values(), path)


@pytest.mark.parametrize("seed", SEEDS)
def test_exported(seed, tmp_path):
    graph, model = generate(seed), tmp_path / "model.mlir"
    passes = [f"--{name}" for name in IMPORT_PASSES]
    call("xla-opt", *passes, "-o", model, input=graph.text(has_kernels=False))
    check_outputs(graph, run_litert(export_model(model, tmp_path), graph.feeds).values(), "export")


@pytest.mark.parametrize(
    ("output", "row", "wrong"),
    [(0, 0, 1e-20), (0, 0, np.nan), (0, 5, 1.01e-4), (0, 9, np.inf), (1, 0, 0), (1, 5, 1)],
)
def test_the_judge_sees_one_wrong_element_beside_large_ones(output, row, wrong):
    """The rows of the image are zeros, then 1e-4, then 1e4. The filter picks each pixel."""
    g = Graph(
        np.random.default_rng(0),
        kinds=samples.WHOLE,
        is_dynamic=False,
        has_empties=False,
        has_specials=False,
    )
    g.chance, g.pick = lambda share: share == 0.7, lambda options: options[0]
    g.constant(np.pad([[1]], 1).reshape(1, 3, 3, 1), FLOAT)
    x = g.input(np.float32([0, 1e-4, 1e4]).repeat(16).reshape(1, 12, 4, 1), FLOAT)
    y = conv(g, x, Window.square(g, 3))
    g.outputs = [y, find_zeros(g, y)]
    outputs = [x.stored, x.stored == 0]
    check_outputs(g, outputs, "tuned")
    outputs[output][0, row, 1] = wrong
    with pytest.raises(AssertionError, match=f"output {output}.* 1 of 48 elements"):
        check_outputs(g, outputs, "tuned")
