"""Small .tflite models that cover each operator, with inputs that folding can't see."""

from support.operator_grid import control, elementwise, layers, movement, recurrent
from support.operator_grid.cases import GRID, Fed, bools, build_model, i32, integers, reals
from support.operator_grid.layers import WINDOWS, window

__all__ = ["GRID", "WINDOWS", "Fed", "bools", "build_model", "i32", "integers", "reals", "window"]

elementwise.add_elementwise()
layers.add_layers()
layers.add_reductions()
movement.add_data_movement()
layers.add_fused_blocks()
elementwise.add_conversions()
layers.add_rare_layers()
layers.add_dynamic_range()
movement.add_indexing()
movement.add_boxes()
recurrent.add_recurrent()
control.add_control()
