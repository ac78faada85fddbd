// RUN: xla-opt %s --graph-decompose | FileCheck %s

!q = tensor<2x2x!quant.uniform<i8:f32, 0.5>>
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
// CHECK-NEXT: %[[TANH:.*]] = graph.tanh %[[REAL]] : tensor<2x2xf32>
// CHECK-NEXT: graph.quantize %[[TANH]]
func.func @quantized_layers_stay(%x: !q) -> !q {
  %0 = graph.dense %x, %x : (!q, !q) -> !q
  %1 = graph.softmax %0 : (!q) -> !share
  // This has no integer form.
  %2 = graph.tanh %1 : (!share) -> !q
  return %2 : !q
}
