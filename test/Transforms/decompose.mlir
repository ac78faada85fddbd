// RUN: xla-opt %s --graph-decompose | FileCheck %s --check-prefixes=CHECK,EXACT
// RUN: xla-opt %s --graph-decompose=bit-exact=false | FileCheck %s --check-prefixes=CHECK,NEAR

!q = tensor<2x2x!quant.uniform<i8:f32, 0.5>>
!row = tensor<1x2xf32>
!w = tensor<2x2xf32>
!b = tensor<2xf32>
!share = tensor<2x2x!quant.uniform<i8:f32, 0.00390625:-128>>

// CHECK-LABEL: @softmax
// CHECK: %[[MAX:.*]] = graph.reduce max %arg0 axes [1] keep_dims
// CHECK: %[[X:.*]] = graph.sub %arg0, %[[MAX]]
// CHECK: %[[BETA:.*]] = graph.constant dense<2.0
// CHECK: %[[SHIFTED:.*]] = graph.mul %[[X]], %[[BETA]]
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
// EXACT: graph.reduce max {{.*}} axes [1] keep_dims {{.*}} -> tensor<2x1xf32>
// NEAR: graph.reduce max {{.*}} axes [1] keep_dims {{.*}} -> tensor<2x1xi32>
// NEAR: graph.reduce max {{.*}} axes [1] keep_dims {{.*}} -> tensor<2x1xui32>
// CHECK: graph.dense {{.*}} -> tensor<2x2x!quant.uniform<i32:f32, 1.0
// CHECK-NOT: graph.dense
func.func @dynamic_range(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %w = graph.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi8> as !q
  %0 = graph.dense %x, %w : (tensor<2x2xf32>, !q) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// CHECK-LABEL: @reference_rounding
// CHECK: graph.reduce max {{.*}} -> tensor<2x1xf32>
// CHECK-NOT: graph.reduce
// CHECK: return
func.func @reference_rounding(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %w = graph.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi8> as !q
  %0 = graph.dense %x, %w {graph.reference_rounding} : (tensor<2x2xf32>, !q) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// CHECK-LABEL: @wide_windows
// CHECK: graph.max_pool %arg0 [99, 8] same
func.func @wide_windows(%x: tensor<1x?x4x1xf32>) -> tensor<1x?x4x1xf32> {
  %0 = graph.max_pool %x [99, 99] same : (tensor<1x?x4x1xf32>) -> tensor<1x?x4x1xf32>
  return %0 : tensor<1x?x4x1xf32>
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

// CHECK-LABEL: @halves
// CHECK-NEXT: graph.add {{.*}} : tensor<2x2xf16>
// CHECK: graph.matmul {{.*}} -> tensor<2x2xf32>
// CHECK-NEXT: graph.cast {{.*}} to tensor<2x2xf16>
func.func @halves(%x: tensor<2x2xf16>) -> tensor<2x2xf16> {
  %0 = graph.add %x, %x : tensor<2x2xf16>
  %1 = graph.matmul %0, %0 : (tensor<2x2xf16>, tensor<2x2xf16>) -> tensor<2x2xf16>
  return %1 : tensor<2x2xf16>
}

!small = tensor<1x2x2x1x!quant.uniform<i8:f32, 0.5>>
!double = tensor<1x4x4x1x!quant.uniform<i8:f32, 0.5>>
!odd = tensor<1x5x5x1x!quant.uniform<i8:f32, 0.5>>

// Only the second would drift.
// CHECK-LABEL: @resizes
// CHECK: graph.resize bilinear %arg0
// EXACT: graph.resize bilinear %arg0
// NEAR: graph.resize bilinear {{.*}} -> tensor<1x5x5x1xf32>
func.func @resizes(%x: !small) -> (!double, !odd) {
  %four = graph.constant dense<4> : tensor<2xi32>
  %five = graph.constant dense<5> : tensor<2xi32>
  %0 = graph.resize bilinear %x, %four : (!small, tensor<2xi32>) -> !double
  %1 = graph.resize bilinear %x, %five : (!small, tensor<2xi32>) -> !odd
  return %0, %1 : !double, !odd
}
