// RUN: xla-opt %s --accel-partition=target=%S/Inputs/convolutions-only.json | FileCheck %s

// CHECK-LABEL: @window_of_the_image
// CHECK: accel.partition "convolutions-only"(%arg0) : (tensor<1x2x2x3xf32>) -> tensor<1x1x1x4xf32>
// CHECK: graph.conv2d {{.*}} tensor<4x2x2x3xf32>)
// CHECK-NEXT: graph.clamp
// CHECK-NEXT: graph.conv2d {{.*}} tensor<4x1x1x4xf32>)
// CHECK-NEXT: accel.yield
func.func @window_of_the_image(%x: tensor<1x2x2x3xf32>) -> tensor<1x4xf32> {
  %w = graph.constant dense<1.0> : tensor<4x12xf32>
  %v = graph.constant dense<2.0> : tensor<4x4xf32>
  %0 = graph.dense %x as [1, 12], %w : (tensor<1x2x2x3xf32>, tensor<4x12xf32>) -> tensor<1x4xf32> loc("first")
  %1 = graph.clamp %0 min 0.0 : tensor<1x4xf32> loc("first")
  %2 = graph.dense %1, %v : (tensor<1x4xf32>, tensor<4x4xf32>) -> tensor<1x4xf32>
  return %2 : tensor<1x4xf32>
}

// CHECK-LABEL: @image_too_large
// CHECK: accel.partition {{.*}} : (tensor<1x1x1x9xf32>) -> tensor<1x1x1x4xf32>
func.func @image_too_large(%x: tensor<1x3x3x1xf32>) -> tensor<1x4xf32> {
  %w = graph.constant dense<1.0> : tensor<4x9xf32>
  %0 = graph.dense %x as [1, 9], %w : (tensor<1x3x3x1xf32>, tensor<4x9xf32>) -> tensor<1x4xf32>
  return %0 : tensor<1x4xf32>
}

// CHECK-LABEL: @weights_not_constant
// CHECK-NEXT: graph.dense {{.*}}has no FULLY_CONNECTED layer
func.func @weights_not_constant(%x: tensor<1x4xf32>, %w: tensor<4x4xf32>) -> tensor<1x4xf32> {
  %0 = graph.dense %x, %w : (tensor<1x4xf32>, tensor<4x4xf32>) -> tensor<1x4xf32>
  return %0 : tensor<1x4xf32>
}
