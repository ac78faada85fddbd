"""The CPU's random chains of ops, which this folder's `build` compiles for Vulkan."""

from EndToEnd.test_random_graphs import test_random_graph

__all__ = ["test_random_graph"]
