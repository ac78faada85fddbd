// RUN: xla-opt %s --accel-partition=target=tidl | FileCheck %s
// RUN: xla-opt %s --accel-partition=target=tidl --accel-partition=target=tidl | FileCheck %s
// RUN: xla-opt %s --accel-partition="target=tidl deny=flatten" | FileCheck %s --check-prefix=DENIED
// RUN: not xla-opt %s --accel-partition="target=tidl deny=flaten" 2>&1 | FileCheck %s --check-prefix=RULE
// RUN: not xla-opt %s --accel-partition=target=tdl 2>&1 | FileCheck %s --check-prefix=TARGET

// RULE: error: the model has no operator or node 'flaten'; did you mean 'flatten'?
// TARGET: error: the accelerator must be ethos-u55, tflite-gpu, tidl or a profile's file, but 'tdl' can't be read

// CHECK-LABEL: @reshape_and_flatten
// CHECK: graph.reshape %arg0{{.*}}"tidl has no reshape layer, and none absorbs one"
// CHECK: accel.partition "tidl"({{.*}}) : (tensor<1x2x2x2xf32>) -> tensor<1x1x1x3xf32>
// CHECK: graph.conv2d
// CHECK: graph.reshape {{.*}} -> tensor<1x1x1x8xf32>
// CHECK-NEXT: graph.dense
// CHECK-NEXT: graph.softmax {{.*}} : tensor<1x1x1x3xf32>
// CHECK-NEXT: accel.yield

// DENIED-LABEL: @reshape_and_flatten
// DENIED: accel.partition "tidl"({{.*}}) : (tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
// DENIED: graph.reshape {{.*}}"denied by 'flatten'"
// DENIED: accel.partition "tidl"({{.*}}) : (tensor<1x1x1x8xf32>) -> tensor<1x1x1x3xf32>
// DENIED-NOT: graph.reshape
// DENIED: accel.yield
func.func @reshape_and_flatten(%x: tensor<1x1x8x1xf32>) -> tensor<1x3xf32> {
  %image = graph.constant dense<[1, 2, 2, 2]> : tensor<4xi32>
  %row = graph.constant dense<[1, 8]> : tensor<2xi32>
  %f = graph.constant dense<1.0> : tensor<2x1x1x2xf32>
  %w = graph.constant dense<2.0> : tensor<3x8xf32>
  %0 = graph.reshape %x, %image : (tensor<1x1x8x1xf32>, tensor<4xi32>) -> tensor<1x2x2x2xf32>
  %1 = graph.conv2d %0, %f valid : (tensor<1x2x2x2xf32>, tensor<2x1x1x2xf32>) -> tensor<1x2x2x2xf32>
  %2 = graph.reshape %1, %row : (tensor<1x2x2x2xf32>, tensor<2xi32>) -> tensor<1x8xf32>
  %3 = graph.dense %2, %w : (tensor<1x8xf32>, tensor<3x8xf32>) -> tensor<1x3xf32>
  %4 = graph.softmax %3 : tensor<1x3xf32>
  return %4 : tensor<1x3xf32>
}

// CHECK-LABEL: @inner_reshape
// CHECK: %[[A:.*]] = accel.partition
// CHECK: %[[B:.*]] = graph.reshape %[[A]]
// CHECK-NEXT: accel.partition "tidl"(%[[B]]) : (tensor<1x1x4x2xf32>)
func.func @inner_reshape(%x: tensor<1x2x2x2xf32>) -> tensor<1x1x4x2xf32> {
  %f = graph.constant dense<1.0> : tensor<2x1x1x2xf32>
  %0 = graph.conv2d %x, %f valid : (tensor<1x2x2x2xf32>, tensor<2x1x1x2xf32>) -> tensor<1x2x2x2xf32>
  %1 = graph.conv2d %0 as [1, 1, 4, 2], %f valid : (tensor<1x2x2x2xf32>, tensor<2x1x1x2xf32>) -> tensor<1x1x4x2xf32>
  return %1 : tensor<1x1x4x2xf32>
}

// At rank 4 the squeeze changes nothing, so it needs no cut. The indices can't
// have that rank.
// CHECK-LABEL: @ranks
// CHECK: accel.partition
// CHECK: graph.reduce mean {{.*}} keep_dims
// CHECK-NEXT: graph.softmax
// CHECK-NEXT: graph.concat {{.*}} axis 3
// CHECK-NEXT: accel.yield
// CHECK: graph.arg_max {{.*}}rule = "boundary_rank", limit = "4", actual = "3"
func.func @ranks(%x: tensor<1x2x2x4xf32>) -> (tensor<1x8xf32>, tensor<1x2x2xi32>) {
  %0 = graph.reduce mean %x axes [1, 2] keep_dims : (tensor<1x2x2x4xf32>) -> tensor<1x1x1x4xf32>
  %1 = graph.squeeze %0 axes [1, 2] : (tensor<1x1x1x4xf32>) -> tensor<1x4xf32>
  %2 = graph.softmax %1 : tensor<1x4xf32>
  %3 = graph.concat %1, %2 axis 1 : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x8xf32>
  %4 = graph.arg_max %x axis 3 : (tensor<1x2x2x4xf32>) -> tensor<1x2x2xi32>
  return %3, %4 : tensor<1x8xf32>, tensor<1x2x2xi32>
}

// A node's fused activation follows it.
// CHECK-LABEL: @limits
// CHECK-NOT: accel.partition
// CHECK: graph.conv2d {{.*}}"kernel_size is 7, but must be at most 5 when stride is 2"
// CHECK-NEXT: graph.clamp
// CHECK-NEXT: return
func.func @limits(%x: tensor<1x8x8x1xf32>) -> tensor<1x4x4x1xf32> {
  %f = graph.constant dense<1.0> : tensor<1x7x7x1xf32>
  %0 = graph.conv2d %x, %f same strides [2, 2] : (tensor<1x8x8x1xf32>, tensor<1x7x7x1xf32>) -> tensor<1x4x4x1xf32> loc("conv")
  %1 = graph.clamp %0 min 0.0 : tensor<1x4x4x1xf32> loc("conv")
  return %1 : tensor<1x4x4x1xf32>
}
