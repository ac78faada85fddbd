// RUN: xla-opt %s --cpu-from-graph --canonicalize --cpu-fuse --cpu-write-in-place --exec-bufferize \
// RUN:   --exec-expand-buffer-ops | FileCheck %s --implicit-check-not=linalg.generic

// CHECK-LABEL: @concatenated
// CHECK: %[[LEFT:.*]] = memref.subview %[[WHOLE:.*]][0, 0] [4, 8]
// CHECK: cpu.gemm {{.*}}, %[[LEFT]] {
// CHECK: %[[RIGHT:.*]] = memref.subview %[[WHOLE]][0, 8] [4, 8]
// CHECK: linalg.generic {{.*}} outs(%[[RIGHT]] :
func.func @concatenated(%x: tensor<4x8xf32>) -> tensor<4x16xf32> {
  %w = graph.constant dense<1.0> : tensor<8x8xf32>
  %0 = graph.dense %x, %w : (tensor<4x8xf32>, tensor<8x8xf32>) -> tensor<4x8xf32>
  %1 = graph.tanh %x : tensor<4x8xf32>
  %2 = graph.concat %0, %1 axis 1 : (tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<4x16xf32>
  return %2 : tensor<4x16xf32>
}

// CHECK-LABEL: @has_another_user
// CHECK: cpu.gemm {{.*}}, %[[OWN:[a-z_0-9]*]] {
// CHECK: linalg.generic {{.*}} ins(%[[OWN]] : memref<4x8xf32>)
func.func @has_another_user(%x: tensor<4x8xf32>) -> (tensor<4x8xf32>, tensor<4x9xf32>) {
  %w = graph.constant dense<1.0> : tensor<8x8xf32>
  %amounts = graph.constant dense<[[0, 0], [0, 1]]> : tensor<2x2xi32>
  %0 = graph.dense %x, %w : (tensor<4x8xf32>, tensor<8x8xf32>) -> tensor<4x8xf32>
  %1 = graph.pad %0, %amounts : (tensor<4x8xf32>, tensor<2x2xi32>) -> tensor<4x9xf32>
  return %0, %1 : tensor<4x8xf32>, tensor<4x9xf32>
}

// Each phase of the convolution writes every other pixel of the padded result.
// CHECK-LABEL: @parts_of_a_part
// CHECK: %[[EVEN:.*]] = memref.subview %[[WHOLE:[a-z_0-9]*]][0, 1, 2, 0] [1, 4, 4, 8] [1, 2, 1, 1]
// CHECK: cpu.gemm {{.*}}, %[[EVEN]] {
// CHECK: %[[ODD:.*]] = memref.subview %[[WHOLE]][0, 2, 2, 0] [1, 4, 4, 8] [1, 2, 1, 1]
// CHECK: cpu.gemm {{.*}}, %[[ODD]] {
func.func @parts_of_a_part(%x: tensor<1x4x4x8xf32>) -> tensor<1x9x6x8xf32> {
  %w = graph.constant dense<1.0> : tensor<8x2x1x8xf32>
  %shape = graph.constant dense<[1, 8, 4, 8]> : tensor<4xi32>
  %amounts = graph.constant dense<[[0, 0], [1, 0], [2, 0], [0, 0]]> : tensor<4x2xi32>
  %0 = graph.transpose_conv2d %x, %w, %shape same strides [2, 1]
      : (tensor<1x4x4x8xf32>, tensor<8x2x1x8xf32>, tensor<4xi32>) -> tensor<1x8x4x8xf32>
  %1 = graph.pad %0, %amounts : (tensor<1x8x4x8xf32>, tensor<4x2xi32>) -> tensor<1x9x6x8xf32>
  return %1 : tensor<1x9x6x8xf32>
}
