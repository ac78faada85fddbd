// RUN: xla-opt %s --refine-shapes --split-input-file --verify-diagnostics | FileCheck %s

// The first carry grows. The second takes its old value, so it differs from its
// entry type only on the second trip. Widths stay static, and the height stays
// a run-time value.
// CHECK-LABEL: @fixed_point
// CHECK-SAME: -> (tensor<?x4xf32>, tensor<2xi32>)
// CHECK: graph.while({{.*}}) -> (tensor<?x4xf32>, tensor<?x4xf32>, tensor<2xi32>)
// CHECK: graph.shape %{{.*}} : (tensor<?x4xf32>)
func.func @fixed_point(%x: tensor<1x4xf32>, %s: tensor<2xi32>, %p: tensor<i1>) -> (tensor<?x?xf32>, tensor<2xi32>) {
  %0:3 = graph.while(%x, %x, %s) : (tensor<1x4xf32>, tensor<1x4xf32>, tensor<2xi32>) -> (tensor<?x?xf32>, tensor<?x?xf32>, tensor<2xi32>) {
  ^bb0(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %c: tensor<2xi32>):
    graph.yield %p : tensor<i1>
  } do {
  ^bb0(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %c: tensor<2xi32>):
    %1 = graph.concat %a, %a axis 0 : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
    %2 = graph.shape %b : (tensor<?x?xf32>) -> tensor<2xi32>
    graph.yield %1, %a, %2 : tensor<?x?xf32>, tensor<?x?xf32>, tensor<2xi32>
  }
  return %0#1, %0#2 : tensor<?x?xf32>, tensor<2xi32>
}

// CHECK-LABEL: @shape_arithmetic
// CHECK-SAME: -> tensor<?x6xf32>
func.func @shape_arithmetic(%x: tensor<?x2x3xf32>, %like: tensor<?x6xf32>) -> tensor<?x?xf32> {
  %0 = graph.neg %like : (tensor<?x6xf32>) -> tensor<?x?xf32>
  %1 = graph.shape %0 : (tensor<?x?xf32>) -> tensor<2xi32>
  %2 = graph.reshape %x, %1 : (tensor<?x2x3xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  return %2 : tensor<?x?xf32>
}

// CHECK-LABEL: @branches
// CHECK-SAME: -> tensor<?x4xf32>
func.func @branches(%a: tensor<1x4xf32>, %b: tensor<2x4xf32>, %p: tensor<i1>) -> tensor<?x?xf32> {
  %0 = graph.if %p -> tensor<?x?xf32> {
    graph.yield %a : tensor<1x4xf32>
  } else {
    graph.yield %b : tensor<2x4xf32>
  }
  return %0 : tensor<?x?xf32>
}

// A caller relies on a private function's type.
// CHECK-LABEL: @callee
// CHECK-SAME: -> tensor<?xf32>
func.func private @callee(%x: tensor<3xf32>) -> tensor<?xf32> {
  %0 = graph.neg %x : (tensor<3xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

func.func @conflict(%x: tensor<3xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = graph.neg %x : (tensor<3xf32>) -> tensor<?xf32>
  // expected-error @+1 {{the shapes must broadcast, but got [3] and [4]}}
  %1 = graph.add %0, %y : (tensor<?xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}
