import pytest
from support import vulkan
from support.mlir import Program


@pytest.fixture
def build(tmp_path):
    """Compiles MLIR text for Vulkan. The result has the GPU's program, and its placement."""

    def compile_text(text, *flags):
        program = Program(text, tmp_path, [*vulkan.TARGET, *flags])
        program.gpu = vulkan.validate(program.compiled)
        program.placement = vulkan.place(tmp_path / "model.mlir", *flags)
        return program

    return compile_text
