// RUN: not xla-opt %s --vulkan-from-graph --vulkan-form-kernels --vulkan-choose-schedules --exec-plan-arena --vulkan-generate-kernels 2>&1 | FileCheck %s

// CHECK: its tensors don't fit 4 storage buffers of 134217728 bytes
!big = tensor<20000000xf32>
func.func @main(%a: !big, %b: !big, %c: !big, %d: !big) -> !big {
  %0 = graph.add %a, %b : !big
  %1 = graph.add %c, %d : !big
  %2 = graph.add %0, %1 : !big
  return %2 : !big
}
