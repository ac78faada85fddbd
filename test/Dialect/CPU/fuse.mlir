// RUN: xla-opt %s --cpu-from-graph --canonicalize --cpu-fuse | FileCheck %s --implicit-check-not=linalg.generic

// CHECK-LABEL: @activation_and_residual
// CHECK: cpu.gemm %arg0, %{{.*}}, %{{.*}}, %arg1,
// CHECK-NEXT: ^bb0(%[[SUM:.*]]: f32, %[[EXTRA:.*]]: f32):
// CHECK-NEXT: %[[TANH:.*]] = math.tanh %[[SUM]]
// CHECK-NEXT: %[[RESULT:.*]] = arith.addf %[[TANH]], %[[EXTRA]]
// CHECK-NEXT: cpu.yield %[[RESULT]]
func.func @activation_and_residual(%x: tensor<4x8xf32>, %r: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %w = graph.constant dense<1.0> : tensor<8x8xf32>
  %0 = graph.dense %x, %w : (tensor<4x8xf32>, tensor<8x8xf32>) -> tensor<4x8xf32>
  %1 = graph.tanh %0 : tensor<4x8xf32>
  %2 = graph.add %1, %r : tensor<4x8xf32>
  return %2 : tensor<4x8xf32>
}

// CHECK-LABEL: @outer_product
// CHECK: cpu.gemm %arg0, %{{.*}}, %{{.*}}, %arg1, %arg2,
// CHECK: arith.mulf
// CHECK-NEXT: arith.subf
func.func @outer_product(%x: tensor<4x8xf32>, %rows: tensor<4x1xf32>, %columns: tensor<8xf32>) -> tensor<4x8xf32> {
  %w = graph.constant dense<1.0> : tensor<8x8xf32>
  %0 = graph.dense %x, %w : (tensor<4x8xf32>, tensor<8x8xf32>) -> tensor<4x8xf32>
  %1 = graph.mul %rows, %columns : (tensor<4x1xf32>, tensor<8xf32>) -> tensor<4x8xf32>
  %2 = graph.sub %0, %1 : tensor<4x8xf32>
  return %2 : tensor<4x8xf32>
}

// CHECK-LABEL: @sum_has_another_user
// CHECK: cpu.gemm
// CHECK: linalg.generic
func.func @sum_has_another_user(%x: tensor<4x8xf32>) -> (tensor<4x8xf32>, tensor<4x8xf32>) {
  %w = graph.constant dense<1.0> : tensor<8x8xf32>
  %0 = graph.dense %x, %w : (tensor<4x8xf32>, tensor<8x8xf32>) -> tensor<4x8xf32>
  %1 = graph.tanh %0 : tensor<4x8xf32>
  return %0, %1 : tensor<4x8xf32>, tensor<4x8xf32>
}

// CHECK-LABEL: @chain
// CHECK: linalg.generic
// CHECK: math.exp
// CHECK-NEXT: arith.negf
func.func @chain(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = graph.exp %x : tensor<64xf32>
  %1 = graph.neg %0 : tensor<64xf32>
  return %1 : tensor<64xf32>
}

// Fusing would compute each exponential once for each row.
// CHECK-LABEL: @broadcast_producer
// CHECK-COUNT-2: linalg.generic
func.func @broadcast_producer(%x: tensor<8xf32>, %y: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %0 = graph.exp %x : tensor<8xf32>
  %1 = graph.add %0, %y : (tensor<8xf32>, tensor<4x8xf32>) -> tensor<4x8xf32>
  return %1 : tensor<4x8xf32>
}
