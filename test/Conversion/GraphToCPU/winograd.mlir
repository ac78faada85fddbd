// RUN: xla-opt %s --cpu-from-graph=dot=pmaddwd --mlir-elide-resource-strings-if-larger=8 \
// RUN:   | FileCheck %s --implicit-check-not=cpu.to_winograd

// CHECK-LABEL: @wide
// CHECK: cpu.to_winograd {{.*}} : (tensor<1x18x18x64xf32>, tensor<36x1x4x4x64xf32>)
// CHECK: cpu.gemm {{.*}} : (tensor<36x1x4x4x64xf32>, tensor<36x4096xf32>,
// CHECK: cpu.guarded_from_winograd {{.*}} : (tensor<36x1x4x4x64xf32>, tensor<1x4x4xi8>,
// CHECK-SAME: tensor<1x18x18x64xf32>, tensor<36864xf32>, {{.*}} -> tensor<1x15x15x64xf32>
func.func @wide(%x: tensor<1x15x15x64xf32>) -> tensor<1x15x15x64xf32> {
  %w = graph.constant dense<0.1> : tensor<64x3x3x64xf32>
  %0 = graph.conv2d %x, %w same : (tensor<1x15x15x64xf32>, tensor<64x3x3x64xf32>) -> tensor<1x15x15x64xf32>
  return %0 : tensor<1x15x15x64xf32>
}

// Few channels, a stride, and weights that the transform would turn to NaN.
// CHECK-LABEL: @direct
// CHECK-COUNT-3: cpu.gemm
func.func @direct(%x: tensor<1x16x16x3xf32>, %y: tensor<1x16x16x64xf32>)
    -> (tensor<1x16x16x8xf32>, tensor<1x8x8x64xf32>, tensor<1x16x16x64xf32>) {
  %few = graph.constant dense<0.1> : tensor<8x3x3x3xf32>
  %w = graph.constant dense<0.1> : tensor<64x3x3x64xf32>
  %infinite = graph.constant dense<0x7F800000> : tensor<64x3x3x64xf32>
  %0 = graph.conv2d %x, %few same : (tensor<1x16x16x3xf32>, tensor<8x3x3x3xf32>) -> tensor<1x16x16x8xf32>
  %1 = graph.conv2d %y, %w same strides [2, 2] : (tensor<1x16x16x64xf32>, tensor<64x3x3x64xf32>) -> tensor<1x8x8x64xf32>
  %2 = graph.conv2d %y, %infinite same : (tensor<1x16x16x64xf32>, tensor<64x3x3x64xf32>) -> tensor<1x16x16x64xf32>
  return %0, %1, %2 : tensor<1x16x16x8xf32>, tensor<1x8x8x64xf32>, tensor<1x16x16x64xf32>
}

// Direct sums of such weights may be exact.
// CHECK-LABEL: @counts
// CHECK: cpu.gemm
func.func @counts(%x: tensor<1x15x15x64xf32>) -> tensor<1x15x15x64xf32> {
  %w = graph.constant dense<0.75> : tensor<64x3x3x64xf32>
  %0 = graph.conv2d %x, %w same : (tensor<1x15x15x64xf32>, tensor<64x3x3x64xf32>) -> tensor<1x15x15x64xf32>
  return %0 : tensor<1x15x15x64xf32>
}

// The larger tile leaves 26 bits for a sum, which large weights could exceed.
// CHECK-LABEL: @integers
// CHECK: cpu.to_winograd {{.*}} tile = 4
// CHECK: cpu.to_winograd {{.*}} tile = 2
!q = !quant.uniform<i8:f32, 1.0>
!image = tensor<1x32x32x128x!q>
func.func @integers(%x: !image) -> !image {
  %small = graph.constant dense<114> : tensor<128x3x3x128xi8> as tensor<128x3x3x128x!q>
  %large = graph.constant dense<115> : tensor<128x3x3x128xi8> as tensor<128x3x3x128x!q>
  %0 = graph.conv2d %x, %small same : (!image, tensor<128x3x3x128x!q>) -> !image
  %1 = graph.conv2d %0, %large same : (!image, tensor<128x3x3x128x!q>) -> !image
  return %1 : !image
}
