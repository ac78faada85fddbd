// RUN: xla-opt %s --vulkan-describe-device=device=integer-dot --vulkan-from-graph | FileCheck %s
// RUN: xla-opt %s --vulkan-from-graph | FileCheck %s --check-prefix=PLAIN

// PLAIN-NOT: {{vulkan.words|SDot}}

!in = !quant.uniform<i8:f32, 0.5:-2>
!weight = !quant.uniform<i8:f32, 0.25>
!skewed = !quant.uniform<i8:f32, 0.25:3>

// The padding is the zero point in each byte, whose share of the sums is then taken off.
// CHECK-LABEL: @convolution
// CHECK: vulkan.words %{{.*}} : tensor<1x5x5x4xi8> to tensor<1x5x5x1xi32>
// CHECK: arith.constant -16843010 : i32
// CHECK: spirv.SDot
// CHECK: arith.constant dense<-72> : tensor<1xi32>
// CHECK: arith.subi
func.func @convolution(%x: tensor<1x5x5x4x!in>) -> tensor<1x5x5x1x!in> {
  %w = graph.constant dense<[[[[1, 2, 3, 4], [5, 6, 7, 8]]]]> : tensor<1x1x2x4xi8> as tensor<1x1x2x4x!weight>
  %0 = graph.conv2d %x, %w same : (tensor<1x5x5x4x!in>, tensor<1x1x2x4x!weight>) -> tensor<1x5x5x1x!in>
  return %0 : tensor<1x5x5x1x!in>
}

// CHECK-LABEL: @no_whole_words
// CHECK-NOT: SDot
func.func @no_whole_words(%x: tensor<5x3x!in>) -> tensor<5x1x!in> {
  %w = graph.constant dense<[[1, 2, 3]]> : tensor<1x3xi8> as tensor<1x3x!weight>
  %0 = graph.dense %x, %w : (tensor<5x3x!in>, tensor<1x3x!weight>) -> tensor<5x1x!in>
  return %0 : tensor<5x1x!in>
}

// CHECK-LABEL: @weights_with_a_zero_point
// CHECK-NOT: SDot
func.func @weights_with_a_zero_point(%x: tensor<5x4x!in>) -> tensor<5x1x!in> {
  %w = graph.constant dense<[[1, 2, 3, 4]]> : tensor<1x4xi8> as tensor<1x4x!skewed>
  %0 = graph.dense %x, %w : (tensor<5x4x!in>, tensor<1x4x!skewed>) -> tensor<5x1x!in>
  return %0 : tensor<5x1x!in>
}
