// RUN: xla-opt %s --split-input-file --vulkan-from-graph --vulkan-form-kernels \
// RUN:   --vulkan-describe-device=device=float16,matrix=8x8x8 --vulkan-halve-precision | FileCheck %s

// With no matrix units, only what is stored is rounded.
// RUN: xla-opt %s --split-input-file --vulkan-from-graph --vulkan-form-kernels --vulkan-halve-precision \
// RUN:   | FileCheck %s --check-prefix=PLAIN
// PLAIN: vulkan.buffer weights 0({{.*}} : tensor<4x2xf16>)
// PLAIN: ins(%{{.*}} : tensor<64x2xf32>, tensor<4x2xf32>)
// PLAIN: vulkan.yield %{{.*}} : tensor<64x4xf16>

// The weights and the tensor between the kernels shrink. The input, the output and
// the sums do not.
// CHECK-LABEL: @two_layers
// CHECK: %[[X:.*]] = memref.alloc() : memref<512xi8>
// CHECK: %[[BETWEEN:.*]] = memref.alloc() : memref<512xi8>
// CHECK: vulkan.buffer weights 0({{.*}} : tensor<4x2xf16>)
// CHECK: vulkan.kernel({{.*}}%[[X]]) -> %[[BETWEEN]]
// CHECK-NEXT: tensor<4x2xf16>, %{{.*}}: tensor<64x2xf32>
// CHECK: ins(%{{.*}} : tensor<64x2xf16>, tensor<4x2xf16>) outs(%{{.*}} : tensor<64x4xf32>)
// CHECK-COUNT-2: arith.extf
// CHECK-NEXT: arith.mulf {{.*}} : f32
// CHECK: vulkan.yield %{{.*}} : tensor<64x4xf16>
// CHECK: vulkan.kernel(%[[BETWEEN]])
// CHECK: vulkan.yield %{{.*}} : tensor<64x64xf32>
func.func @two_layers(%x: tensor<64x2xf32>) -> tensor<64x64xf32> {
  %w = graph.constant dense<[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0]]> : tensor<4x2xf32>
  %0 = graph.dense %x, %w : (tensor<64x2xf32>, tensor<4x2xf32>) -> tensor<64x4xf32>
  %1 = graph.dense %0, %0 : (tensor<64x4xf32>, tensor<64x4xf32>) -> tensor<64x64xf32>
  return %1 : tensor<64x64xf32>
}

// -----

// CHECK-LABEL: @weights_too_large
// CHECK-NOT: xf16
func.func @weights_too_large(%x: tensor<64x2xf32>) -> tensor<64x1xf32> {
  %w = graph.constant dense<[[1.0, 70000.0]]> : tensor<1x2xf32>
  %0 = graph.dense %x, %w : (tensor<64x2xf32>, tensor<1x2xf32>) -> tensor<64x1xf32>
  return %0 : tensor<64x1xf32>
}

// -----

// CHECK-LABEL: @statistics
// CHECK-COUNT-2: vulkan.kernel
// CHECK-NOT: xf16
func.func @statistics(%x: tensor<64x8xf32>) -> tensor<64x8xf32> {
  %0 = graph.reduce sum %x axes [0] : (tensor<64x8xf32>) -> tensor<8xf32>
  %1 = graph.div %x, %0 : (tensor<64x8xf32>, tensor<8xf32>) -> tensor<64x8xf32>
  return %1 : tensor<64x8xf32>
}

// -----

// Rows of three halves would share words.
// CHECK-LABEL: @odd_rows
// CHECK: vulkan.yield %{{.*}} : tensor<64x3xf32>
// CHECK: vulkan.kernel
func.func @odd_rows(%x: tensor<64x2xf32>, %w: tensor<3x2xf32>) -> tensor<64x64xf32> {
  %0 = graph.dense %x, %w : (tensor<64x2xf32>, tensor<3x2xf32>) -> tensor<64x3xf32>
  %1 = graph.dense %0, %0 : (tensor<64x3xf32>, tensor<64x3xf32>) -> tensor<64x64xf32>
  return %1 : tensor<64x64xf32>
}
