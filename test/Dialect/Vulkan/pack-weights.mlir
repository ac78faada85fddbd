// RUN: xla-opt %s --vulkan-from-graph --vulkan-pack-weights --canonicalize --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @dense
// CHECK: arith.constant dense<{{\[\[}}1, 4], [2, 5], [3, 6]]>
// CHECK: (d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>
func.func @dense(%x: tensor<5x3xi32>) -> tensor<5x2xi32> {
  %w = graph.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %0 = graph.dense %x, %w : (tensor<5x3xi32>, tensor<2x3xi32>) -> tensor<5x2xi32>
  return %0 : tensor<5x2xi32>
}

// CHECK-LABEL: @in_order_already
// CHECK: arith.constant dense<{{\[\[}}1, 2, 3], [4, 5, 6]]>
func.func @in_order_already(%x: tensor<5x2xi32>) -> tensor<5x3xi32> {
  %w = graph.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %0 = graph.matmul %x, %w : (tensor<5x2xi32>, tensor<2x3xi32>) -> tensor<5x3xi32>
  return %0 : tensor<5x3xi32>
}

// CHECK-LABEL: @not_constant
// CHECK: (d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d1, d2)>
func.func @not_constant(%x: tensor<5x3xi32>, %w: tensor<2x3xi32>) -> tensor<5x2xi32> {
  %0 = graph.dense %x, %w : (tensor<5x3xi32>, tensor<2x3xi32>) -> tensor<5x2xi32>
  return %0 : tensor<5x2xi32>
}
