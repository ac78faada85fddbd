// RUN: xla-opt %s --cpu-from-graph | FileCheck %s --check-prefixes=CHECK,AVX2
// RUN: xla-opt %s --cpu-from-graph="vector-bytes=8" | FileCheck %s --check-prefixes=CHECK,PAIRS
// RUN: not xla-opt %s --cpu-from-graph="registers=1" 2>&1 | FileCheck %s --check-prefix=ERROR

// ERROR: needs at least 4 registers

// The filter is transposed, and it and the bias are padded to whole vectors.
// CHECK-LABEL: @packing
// PAIRS: arith.constant dense<[1.0{{.*}}, 3.0{{.*}}, 5.0{{.*}}, 0.0{{.*}}, 2.0{{.*}}, 4.0{{.*}}, 6.0{{.*}}, 0.0{{.*}}]> : tensor<8xf32>
// PAIRS: arith.constant dense<[7.0{{.*}}, 8.0{{.*}}, 9.0{{.*}}, 0.0{{.*}}]> : tensor<4xf32>
// CHECK: cpu.gemm %arg0
func.func @packing(%x: tensor<1x2xf32>) -> tensor<1x3xf32> {
  %w = graph.constant dense<[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]> : tensor<3x2xf32>
  %b = graph.constant dense<[7.0, 8.0, 9.0]> : tensor<3xf32>
  %0 = graph.dense %x, %w, %b : (tensor<1x2xf32>, tensor<3x2xf32>, tensor<3xf32>) -> tensor<1x3xf32>
  return %0 : tensor<1x3xf32>
}

// CHECK-LABEL: @convolutions
// CHECK: cpu.gemm
// AVX2-SAME: lanes = 8 {{.*}} rows = 6 {{.*}} vectors = 2
// CHECK: cpu.depthwise
// CHECK-SAME: padding = array<i64: 1, 1>
func.func @convolutions(%x: tensor<1x12x12x8xf32>) -> tensor<1x12x12x16xf32> {
  %w = graph.constant dense<1.0> : tensor<16x1x1x8xf32>
  %d = graph.constant dense<1.0> : tensor<1x3x3x16xf32>
  %0 = graph.conv2d %x, %w same : (tensor<1x12x12x8xf32>, tensor<16x1x1x8xf32>) -> tensor<1x12x12x16xf32>
  %1 = graph.depthwise_conv2d %0, %d same : (tensor<1x12x12x16xf32>, tensor<1x3x3x16xf32>) -> tensor<1x12x12x16xf32>
  return %1 : tensor<1x12x12x16xf32>
}

// Weights that are not constant, another type, and groups of three columns all go to linalg.
// CHECK-LABEL: @no_kernel
// CHECK-NOT: cpu.
// CHECK: return
func.func @no_kernel(%a: tensor<2x2xf32>, %b: tensor<2x2xf64>, %c: tensor<1x2x2x4xf32>)
    -> (tensor<2x2xf32>, tensor<2x2xf64>, tensor<1x2x2x6xf32>) {
  %wide = graph.constant dense<1.0> : tensor<2x2xf64>
  %grouped = graph.constant dense<1.0> : tensor<6x1x1x2xf32>
  %0 = graph.dense %a, %a : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %1 = graph.dense %b, %wide : (tensor<2x2xf64>, tensor<2x2xf64>) -> tensor<2x2xf64>
  %2 = graph.conv2d %c, %grouped same : (tensor<1x2x2x4xf32>, tensor<6x1x1x2xf32>) -> tensor<1x2x2x6xf32>
  return %0, %1, %2 : tensor<2x2xf32>, tensor<2x2xf64>, tensor<1x2x2x6xf32>
}

// CHECK-LABEL: @padding_is_absorbed
// CHECK: cpu.depthwise %arg0,
// CHECK-SAME: padding = array<i64: 0, 2>
func.func @padding_is_absorbed(%x: tensor<1x4x4x8xf32>) -> tensor<1x3x4x8xf32> {
  %amounts = graph.constant dense<[[0, 0], [0, 1], [2, 0], [0, 0]]> : tensor<4x2xi32>
  %d = graph.constant dense<1.0> : tensor<1x3x3x8xf32>
  %0 = graph.pad %x, %amounts : (tensor<1x4x4x8xf32>, tensor<4x2xi32>) -> tensor<1x5x6x8xf32>
  %1 = graph.depthwise_conv2d %0, %d valid : (tensor<1x5x6x8xf32>, tensor<1x3x3x8xf32>) -> tensor<1x3x4x8xf32>
  return %1 : tensor<1x3x4x8xf32>
}

// The right side is packed at run time, if enough rows share it.
// CHECK-LABEL: @two_activations
// CHECK: linalg.generic {{.*}} ins(%arg1 :
// CHECK: cpu.gemm %arg0, {{.*}} : (tensor<3x12x5xf32>, tensor<3x80xf32>,
// CHECK-NOT: cpu.gemm
func.func @two_activations(%x: tensor<3x12x5xf32>, %y: tensor<3x5x16xf32>, %row: tensor<3x1x5xf32>)
    -> (tensor<3x12x16xf32>, tensor<3x1x16xf32>) {
  %0 = graph.matmul %x, %y : (tensor<3x12x5xf32>, tensor<3x5x16xf32>) -> tensor<3x12x16xf32>
  %1 = graph.matmul %row, %y : (tensor<3x1x5xf32>, tensor<3x5x16xf32>) -> tensor<3x1x16xf32>
  return %0, %1 : tensor<3x12x16xf32>, tensor<3x1x16xf32>
}

// The gate scales the 32 weights, not the image.
// CHECK-LABEL: @gated
// AVX2: } -> tensor<1x4x8xf32>
// CHECK: cpu.gemm %arg0,
func.func @gated(%x: tensor<1x8x8x4xf32>, %gate: tensor<1x1x1x4xf32>) -> tensor<1x8x8x8xf32> {
  %w = graph.constant dense<1.0> : tensor<8x1x1x4xf32>
  %0 = graph.mul %gate, %x : (tensor<1x1x1x4xf32>, tensor<1x8x8x4xf32>) -> tensor<1x8x8x4xf32>
  %1 = graph.conv2d %0, %w same : (tensor<1x8x8x4xf32>, tensor<8x1x1x4xf32>) -> tensor<1x8x8x8xf32>
  return %1 : tensor<1x8x8x8xf32>
}
