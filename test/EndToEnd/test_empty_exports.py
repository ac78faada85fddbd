"""Python's interpreter can read an exported output that is empty."""

import numpy as np
from support.tflite import run_litert
from support.tools import export_model


def test_an_empty_output_whose_sizes_are_computed(tmp_path):
    (tmp_path / "model.mlir").write_text("""
      func.func @main(%x: tensor<?x?xf32>) -> tensor<4x0xf32> {
        %shape = graph.constant dense<[4, 0]> : tensor<2xi32>
        %0 = graph.broadcast_to %x, %shape : (tensor<?x?xf32>, tensor<2xi32>) -> tensor<4x0xf32>
        return %0 : tensor<4x0xf32>
      }""")
    exported = export_model(tmp_path / "model.mlir", tmp_path)
    (y,) = run_litert(exported, {"input_0": np.ones((4, 1), "f4")}).values()
    assert y.shape == (4, 0)
