"""Random graphs give NumPy's numbers, however they are fused and wherever their buffers lie."""

import platform

import pytest
from support.mlir import Program, name
from support.random_graph import SEEDS, check_outputs, generate
from support.tflite import run_litert
from support.tools import PATHS, call, export_model

NARROWEST = ["--cpu", "x86-64" if platform.machine() == "x86_64" else "generic"]


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("seed", SEEDS)
def test_compiled(seed, path, tmp_path):
    graph = generate(seed)
    program = Program(graph.text(), tmp_path, PATHS[path] + NARROWEST * (seed % 11 in (3, 7)))
    check_outputs(graph, program(*(x.stored for x in graph.inputs)), path)


@pytest.mark.parametrize("seed", SEEDS)
def test_exported(seed, tmp_path):
    """The passes that end the import of a TensorFlow graph run first."""
    graph, model = generate(seed), tmp_path / "model.mlir"
    passes = ["--refine-shapes", "--fold-constants", "--graph-fuse-layers"]
    call("xla-opt", *passes, "-o", model, input=graph.text())
    outputs = run_litert(export_model(model, tmp_path), name(x.stored for x in graph.inputs))
    check_outputs(graph, outputs.values(), "export")
