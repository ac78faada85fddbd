// RUN: xla-opt %s --split-input-file --verify-diagnostics --cse --canonicalize | FileCheck %s

// A read after a write is not the read before it, and a write is never dead.
// CHECK: graph.variable @count : tensor<i32> = dense<1>
// CHECK-LABEL: @order
// CHECK-NEXT: %[[OLD:.*]] = graph.read @count
// CHECK-NEXT: graph.write @count, %arg0
// CHECK-NEXT: %[[NEW:.*]] = graph.read @count
// CHECK-NEXT: return %[[OLD]], %[[NEW]], %[[NEW]]
graph.variable @count : tensor<i32> = dense<1> : tensor<i32>
func.func @order(%x: tensor<i32>) -> (tensor<i32>, tensor<i32>, tensor<i32>) {
  %0 = graph.read @count : tensor<i32>
  graph.write @count, %x : tensor<i32>
  %1 = graph.read @count : tensor<i32>
  %2 = graph.read @count : tensor<i32>
  return %0, %1, %2 : tensor<i32>, tensor<i32>, tensor<i32>
}

// -----

// expected-error @+1 {{needs a static shape}}
graph.variable @open : tensor<?xf32>

// -----

// expected-error @+1 {{needs an initial value that is stored as 'tensor<2xf32>'}}
graph.variable @short : tensor<2xf32> = dense<1.0> : tensor<1xf32>

// -----

graph.variable @pair : tensor<2xf32>
func.func @reshaped(%x: tensor<3xf32>) {
  // expected-error @+1 {{has float32[3], but the variable is float32[2]}}
  graph.write @pair, %x : tensor<3xf32>
  return
}

// -----

func.func @missing() {
  // expected-error @+1 {{names no variable}}
  %0 = graph.read @missing : tensor<f32>
  return
}

// -----

func.func @svdf(%x: tensor<1x4xf32>, %state: tensor<1x5xf32>, %w: tensor<2x4xf32>) {
  // expected-error @+1 {{the state must be [1, 8], but got [1, 5]}}
  %0:2 = graph.svdf relu %x, %state, %w, %w rank 1
      : (tensor<1x4xf32>, tensor<1x5xf32>, tensor<2x4xf32>, tensor<2x4xf32>)
      -> (tensor<1x2xf32>, tensor<1x5xf32>)
  return
}
