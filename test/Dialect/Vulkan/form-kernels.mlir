// RUN: xla-opt %s --vulkan-from-graph --vulkan-form-kernels | xla-opt | FileCheck %s --implicit-check-not=vulkan.kernel

// CHECK-LABEL: @padding_and_epilogue()
// CHECK: %[[X:.*]] = vulkan.buffer input 0 : memref<256xi8>
// CHECK: vulkan.copy %[[X]]
// CHECK: vulkan.kernel
// CHECK: tensor.insert_slice
// CHECK: "reduction"
// CHECK: math.tanh
// CHECK: vulkan.buffer output 512
func.func @padding_and_epilogue(%x: tensor<1x4x4x4xf32>, %r: tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32> {
  %w = graph.constant dense<1.0> : tensor<4x3x3x4xf32>
  %0 = graph.conv2d %x, %w same : (tensor<1x4x4x4xf32>, tensor<4x3x3x4xf32>) -> tensor<1x4x4x4xf32>
  %1 = graph.add %0, %r : tensor<1x4x4x4xf32>
  %2 = graph.tanh %1 : tensor<1x4x4x4xf32>
  return %2 : tensor<1x4x4x4xf32>
}

// CHECK-LABEL: @users_in_step
// CHECK: vulkan.kernel
func.func @users_in_step(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = graph.exp %x : tensor<8xf32>
  %1 = graph.neg %0 : tensor<8xf32>
  %2 = graph.mul %0, %1 : tensor<8xf32>
  return %2 : tensor<8xf32>
}

// CHECK-LABEL: @users_out_of_step
// CHECK: vulkan.kernel
// CHECK: math.exp
// CHECK: vulkan.kernel
// CHECK-NOT: math.exp
func.func @users_out_of_step(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %0 = graph.exp %x : tensor<8x8xf32>
  %1 = graph.transpose %0 [1, 0] : (tensor<8x8xf32>) -> tensor<8x8xf32>
  %2 = graph.mul %0, %1 : tensor<8x8xf32>
  return %2 : tensor<8x8xf32>
}

// A product reads each element many times, so only the widening joins it.
// CHECK-LABEL: @operands_of_a_product
// CHECK: vulkan.kernel
// CHECK: math.exp
// CHECK: vulkan.kernel
// CHECK: arith.sitofp
// CHECK: "reduction"
func.func @operands_of_a_product(%x: tensor<8x8xf32>, %y: tensor<8x8xi8>) -> tensor<8x8xf32> {
  %0 = graph.exp %x : tensor<8x8xf32>
  %1 = graph.cast %y : tensor<8x8xi8> to tensor<8x8xf32>
  %2 = graph.matmul %0, %1 : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  return %2 : tensor<8x8xf32>
}

// The slice would skip some of the checks.
// CHECK-LABEL: @check_sees_all
// CHECK: vulkan.buffer weights 0(dense<-1> : tensor<i32>)
// CHECK: vulkan.kernel{{.*}} status
// CHECK: vulkan.check
// CHECK: vulkan.kernel
// CHECK: tensor.extract_slice
// CHECK: vulkan.buffer status
func.func @check_sees_all(%x: tensor<8xf32>, %i: tensor<8xi32>) -> tensor<2xf32> {
  %two = graph.constant dense<2> : tensor<1xi32>
  %0 = graph.gather %x, %i axis 0 : (tensor<8xf32>, tensor<8xi32>) -> tensor<8xf32>
  %1 = graph.slice %0, %two, %two : (tensor<8xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: @trade_places
// CHECK-DAG: %[[A:.*]] = vulkan.buffer resident 0
// CHECK-DAG: %[[B:.*]] = vulkan.buffer resident 256
// CHECK: vulkan.copy %[[B]], %[[SPARE:[a-z_0-9]*]]
// CHECK: vulkan.copy %[[A]]
// CHECK: vulkan.copy %[[SPARE]]
func.func @trade_places(%a: tensor<8xf32> {vulkan.resident = 0}, %b: tensor<8xf32> {vulkan.resident = 256})
    -> (tensor<8xf32> {vulkan.resident = 0}, tensor<8xf32> {vulkan.resident = 256}) {
  return %b, %a : tensor<8xf32>, tensor<8xf32>
}
