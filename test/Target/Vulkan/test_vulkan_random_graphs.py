"""Random graphs give NumPy's numbers on Vulkan."""

import pytest
from support.random_graph import SEEDS, check_outputs, generate
from support.vulkan import LARGE_DEVICE


@pytest.mark.parametrize("seed", SEEDS)
def test_random_graph(build, seed):
    graph = generate(seed)
    program = build(graph.text(), *LARGE_DEVICE * (seed % 11 in (1, 3, 7, 9)))
    check_outputs(graph, program(*(x.stored for x in graph.inputs)), "vulkan")
