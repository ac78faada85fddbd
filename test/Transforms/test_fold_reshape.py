"""A folded reshape is only another view of the same bytes."""

import pytest
from support.tools import xlakit


def list_kernels(folder, shape, view, flags):
    source = folder / "model.mlir"
    source.write_text(f"""
    func.func @main(%x: tensor<{shape}xf32>) -> tensor<1x2x4x2xf32> {{
      %w = graph.constant dense<1.0> : tensor<2x3x3x8xf32>
      %0 = graph.conv2d %x {view}, %w valid
          : (tensor<{shape}xf32>, tensor<2x3x3x8xf32>) -> tensor<1x2x4x2xf32> loc("layer")
      return %0 : tensor<1x2x4x2xf32>
    }}""")
    profile = xlakit("run", source, "--fill-mode", "ones", "--profile", *flags).stdout
    assert "= 72 72" in profile
    return [line.split()[-2] for line in profile.splitlines() if line.endswith("layer")]


@pytest.mark.parametrize("flags", [[], ["-O0"], ["--target", "vulkan"]])
def test_a_folded_reshape_adds_no_kernel(tmp_path, flags):
    plain = list_kernels(tmp_path, "1x4x6x8", "", flags)
    assert plain
    assert list_kernels(tmp_path, "1x8x8x3", "as [1, 4, 6, 8]", flags) == plain
