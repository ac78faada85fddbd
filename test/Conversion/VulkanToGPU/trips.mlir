// RUN: not xla-opt %s --vulkan-form-kernels --vulkan-choose-schedules --exec-plan-arena --vulkan-generate-kernels 2>&1 | FileCheck %s

// Its steps have an order, so threads can't share them.
// CHECK: this has too many terms for one GPU kernel
func.func @main(%x: tensor<30000000xf32>, %start: tensor<f32>) -> tensor<f32> {
  %0 = linalg.generic {
      indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
      iterator_types = ["reduction"]}
      ins(%x : tensor<30000000xf32>) outs(%start : tensor<f32>) {
  ^bb0(%term: f32, %sofar: f32):
    %next = arith.subf %term, %sofar : f32
    linalg.yield %next : f32
  } -> tensor<f32>
  return %0 : tensor<f32>
}
