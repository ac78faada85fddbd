"""Random graphs give NumPy's numbers on Vulkan."""

import pytest
from support import vulkan
from support.random_graph import SEEDS, build_kernels, check_outputs, flags_of, generate
from support.tools import compile_model, run


@pytest.mark.parametrize("seed", SEEDS)
def test_random_graph(seed, tmp_path):
    graph, model = generate(seed), tmp_path / "model.mlir"
    model.write_text(graph.text())
    library = ["--custom-op-lib", build_kernels(tmp_path)]
    compiled = compile_model(model, tmp_path, *flags_of(seed, "vulkan"), *library)
    vulkan.validate(compiled)
    check_outputs(graph, run(compiled, tmp_path, graph.feeds, *library).values(), "vulkan")
