// RUN: xla-opt %s --outline-custom-ops --split-input-file --verify-diagnostics | FileCheck %s

!v = tensor<4xf32>

// One declaration for each distinct signature, wherever the ops lie.
// CHECK-DAG: func.func private @Scale(tensor<4xf32>) -> tensor<4xf32> attributes {graph.custom = {kernel = "Scale", parameters = {by = 2 : i64}
// CHECK-DAG: func.func private @[[OTHER:Scale_[0-9]+]](tensor<4xf32>) -> tensor<4xf32> {{.*}} {by = 3 : i64}
// CHECK-DAG: func.func private @Pair(tensor<4xf32>, tensor<1xi32>, tensor<1xi32>) -> (tensor<?xf32>, tensor<?xi32>)
// CHECK-NOT: func.func private
// CHECK: func.func @main
// CHECK: call @Scale(%arg0)
// CHECK: graph.while
// CHECK: graph.if
// CHECK-NEXT: call @Scale(
// CHECK: else
// CHECK-NEXT: call @[[OTHER]](
// CHECK: :2 = call @Pair(%{{.*}}, %arg2, %arg2)
func.func @main(%x: !v, %p: tensor<i1>, %shape: tensor<1xi32>) -> tensor<?xi32> {
  %0 = graph.custom "Scale"(%x) parameters {by = 2} : (!v) -> !v
  %1 = graph.while(%0) : (!v) -> !v {
  ^bb0(%y: !v):
    graph.yield %p : tensor<i1>
  } do {
  ^bb0(%y: !v):
    %next = graph.if %p -> !v {
      %a = graph.custom "Scale"(%y) parameters {by = 2} : (!v) -> !v
      graph.yield %a : !v
    } else {
      %b = graph.custom "Scale"(%y) parameters {by = 3} : (!v) -> !v
      graph.yield %b : !v
    }
    graph.yield %next : !v
  }
  %2:2 = graph.custom "Pair"(%1) shapes(%shape, %shape)
      : (!v, tensor<1xi32>, tensor<1xi32>) -> (tensor<?xf32>, tensor<?xi32>)
  return %2#1 : tensor<?xi32>
}

// -----

// The op that xlakit has a kernel for stays, and so does a function of a custom op's name.
// CHECK: func.func private @[[NAME:taken_[0-9]+]]
// CHECK: func.func @taken
// CHECK-NEXT: graph.custom "TFLite_Detection_PostProcess"
// CHECK-NEXT: call @[[NAME]]
func.func @taken() -> tensor<f32> {
  %0 = graph.custom "TFLite_Detection_PostProcess"() : () -> tensor<f32>
  %1 = graph.custom "taken"(%0) : (tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}

// -----

func.func @shapes(%shape: tensor<2xi32>) {
  // expected-error @+1 {{needs a size for each dimension of a result}}
  %0 = graph.custom "Op"() shapes(%shape) : (tensor<2xi32>) -> tensor<?xf32>
  return
}
