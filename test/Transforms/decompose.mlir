// RUN: xla-opt %s --graph-decompose | FileCheck %s

!q = tensor<2x2x!quant.uniform<i8:f32, 0.5>>
!row = tensor<1x2xf32>
!w = tensor<2x2xf32>
!b = tensor<2xf32>
!share = tensor<2x2x!quant.uniform<i8:f32, 0.00390625:-128>>

// CHECK-LABEL: @softmax
// CHECK: %[[BETA:.*]] = graph.constant dense<2.0
// CHECK: %[[X:.*]] = graph.mul %arg0, %[[BETA]]
// CHECK: %[[MAX:.*]] = graph.reduce max %[[X]] axes [1] keep_dims
// CHECK: %[[SHIFTED:.*]] = graph.sub %[[X]], %[[MAX]]
// CHECK: %[[EXP:.*]] = graph.exp %[[SHIFTED]]
// CHECK: %[[SUM:.*]] = graph.reduce sum %[[EXP]] axes [1] keep_dims
// CHECK: graph.div %[[EXP]], %[[SUM]]
func.func @softmax(%x: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %0 = graph.softmax %x beta 2.0 : tensor<?x4xf32>
  return %0 : tensor<?x4xf32>
}

// CHECK-LABEL: @quantized_weights
// CHECK-NEXT: %[[W:.*]] = graph.dequantize %arg1
// CHECK-NEXT: graph.dense %arg0, %[[W]]
func.func @quantized_weights(%x: tensor<2x2xf32>, %w: !q) -> tensor<2x2xf32> {
  %0 = graph.dense %x, %w : (tensor<2x2xf32>, !q) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// CHECK-LABEL: @quantized_layers_stay
// CHECK-NEXT: graph.dense %arg0, %arg0
// CHECK-NEXT: graph.softmax
// CHECK-NEXT: %[[REAL:.*]] = graph.dequantize
// CHECK-NEXT: %[[SIN:.*]] = graph.sin %[[REAL]] : tensor<2x2xf32>
// CHECK-NEXT: graph.quantize %[[SIN]]
func.func @quantized_layers_stay(%x: !q) -> !q {
  %0 = graph.dense %x, %x : (!q, !q) -> !q
  %1 = graph.softmax %0 : (!q) -> !share
  // This has no integer form.
  %2 = graph.sin %1 : (!share) -> !q
  return %2 : !q
}

// CHECK-LABEL: @function_of_a_byte
// CHECK-NEXT: %[[TABLE:.*]] = graph.constant {{.*}} tensor<256xi8>
// CHECK-NEXT: graph.table %arg0, %[[TABLE]]
func.func @function_of_a_byte(%x: !q) -> !share {
  %0 = graph.logistic %x : (!q) -> !share
  return %0 : !share
}

// CHECK-LABEL: @dynamic_range
// CHECK: graph.reduce max {{.*}} axes [1] keep_dims
// CHECK: graph.dense {{.*}} -> tensor<2x2x!quant.uniform<i32:f32, 1.0
// CHECK-NOT: graph.dense
func.func @dynamic_range(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %w = graph.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi8> as !q
  %0 = graph.dense %x, %w : (tensor<2x2xf32>, !q) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// The input's share of each gate is computed once, before the loop.
// CHECK-LABEL: @lstm
// CHECK-COUNT-3: graph.dense {{.*}} -> tensor<5x1x2xf32>
// CHECK: graph.while
// CHECK-COUNT-3: graph.dense {{.*}} -> tensor<1x2xf32>
// CHECK-NOT: graph.lstm
func.func @lstm(%x: tensor<1x5x2xf32>, %h: !row, %w: !w, %b: !b) -> tensor<1x5x2xf32> {
  %0:3 = graph.lstm tanh %x, %h, %h weights [%w, %w, %w] [%w, %w, %w] biases [%b, %b, %b]
      : (tensor<1x5x2xf32>, !row, !row, !w, !w, !w, !w, !w, !w, !b, !b, !b)
      -> (tensor<1x5x2xf32>, !row, !row)
  return %0#0 : tensor<1x5x2xf32>
}

// CHECK-LABEL: @folded_reshape
// CHECK: %[[ROWS:.*]] = graph.reshape %arg0
// CHECK-NEXT: graph.dense %[[ROWS]], %arg1 :
func.func @folded_reshape(%x: tensor<4xf32>, %w: !w) -> !w {
  %0 = graph.dense %x as [2, 2], %w : (tensor<4xf32>, !w) -> !w
  return %0 : !w
}
