// RUN: xla-opt %s --graph-decompose --vulkan-from-graph --vulkan-form-kernels \
// RUN:   --vulkan-describe-device=device=nvidia --vulkan-join-kernels | FileCheck %s

// CHECK-LABEL: @softmax
// CHECK: vulkan.kernel
// CHECK: vulkan.share %{{.*}} rows 64 : tensor<64xf32>
// CHECK: math.exp
// CHECK: vulkan.share %{{.*}} : tensor<64x128xf32>
// CHECK: vulkan.share %{{.*}} rows 64 : tensor<64xf32>
// CHECK-NOT: vulkan.kernel
func.func @softmax(%x: tensor<64x128xf32>) -> tensor<64x128xf32> {
  %0 = graph.softmax %x : tensor<64x128xf32>
  return %0 : tensor<64x128xf32>
}

// Each row needs every column's sum, so all of them are one piece.
// CHECK-LABEL: @columns
// CHECK: vulkan.share %{{.*}} rows 1 : tensor<16xf32>
func.func @columns(%x: tensor<8x16xf32>) -> tensor<8x16xf32> {
  %0 = graph.reduce sum %x axes [0] : (tensor<8x16xf32>) -> tensor<16xf32>
  %1 = graph.sub %x, %0 : (tensor<8x16xf32>, tensor<16xf32>) -> tensor<8x16xf32>
  return %1 : tensor<8x16xf32>
}

// Every workgroup would repeat all those sums.
// CHECK-LABEL: @many_columns
// CHECK-NOT: vulkan.share
func.func @many_columns(%x: tensor<4096x1024xf32>) -> tensor<4096x1024xf32> {
  %0 = graph.reduce sum %x axes [0] : (tensor<4096x1024xf32>) -> tensor<1024xf32>
  %1 = graph.sub %x, %0 : (tensor<4096x1024xf32>, tensor<1024xf32>) -> tensor<4096x1024xf32>
  return %1 : tensor<4096x1024xf32>
}

// CHECK-LABEL: @has_another_reader
// CHECK-NOT: vulkan.share
func.func @has_another_reader(%x: tensor<8x16xf32>) -> (tensor<8x16xf32>, tensor<8x1xf32>) {
  %0 = graph.reduce sum %x axes [1] keep_dims : (tensor<8x16xf32>) -> tensor<8x1xf32>
  %1 = graph.sub %x, %0 : (tensor<8x16xf32>, tensor<8x1xf32>) -> tensor<8x16xf32>
  return %1, %0 : tensor<8x16xf32>, tensor<8x1xf32>
}

// CHECK-LABEL: @row_too_long_for_shared_memory
// CHECK-NOT: vulkan.share %{{.*}} : tensor<2x65536xf32>
func.func @row_too_long_for_shared_memory(%x: tensor<2x65536xf32>) -> tensor<2x65536xf32> {
  %0 = graph.softmax %x : tensor<2x65536xf32>
  return %0 : tensor<2x65536xf32>
}
