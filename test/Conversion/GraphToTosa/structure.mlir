// RUN: xla-opt %s --split-input-file --outline-custom-ops --graph-to-tosa --tosa-validate 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WARNING <%t

// A region gets what it uses as arguments, and has constants of its own.
// CHECK: extensions = [controlflow]
// CHECK-LABEL: @loop(
// CHECK: tosa.while_loop (%[[X:.*]] = %arg0, %[[LIMIT:.*]] = %arg1)
// CHECK: tosa.greater %[[LIMIT]], %[[X]]
// CHECK: ^bb0(%[[Y:.*]]: tensor<f32>, %[[KEPT:.*]]: tensor<f32>):
// CHECK: %[[ONE:.*]] = "tosa.const"
// CHECK: %[[NEXT:.*]] = tosa.add %[[Y]], %[[ONE]]
// CHECK: tosa.yield %[[NEXT]], %[[KEPT]]
func.func @loop(%x: tensor<f32>, %limit: tensor<f32>) -> tensor<f32> {
  %one = graph.constant dense<1.0> : tensor<f32>
  %0 = graph.while(%x) : (tensor<f32>) -> tensor<f32> {
  ^bb0(%y: tensor<f32>):
    %more = graph.compare lt %y, %limit : (tensor<f32>, tensor<f32>) -> tensor<i1>
    graph.yield %more : tensor<i1>
  } do {
  ^bb0(%y: tensor<f32>):
    %next = graph.add %y, %one : tensor<f32>
    graph.yield %next : tensor<f32>
  }
  return %0 : tensor<f32>
}

// -----

// CHECK: extensions = [variable]
// CHECK: tosa.variable @count = dense<{{\[\[}}1], [2], [0], [0]]> : tensor<4x1xi8>
// CHECK: tosa.variable_write @count
graph.variable @count : tensor<i32> = dense<513> : tensor<i32>
func.func @state(%x: tensor<i32>) {
  graph.write @count, %x : tensor<i32>
  return
}

// -----

// WARNING: warning: loc("check"): TOSA has no assert, so this check is dropped
// CHECK-LABEL: @checked(
// CHECK-NEXT: return
func.func @checked(%x: tensor<i1>) {
  graph.assert %x, "it holds" loc("check")
  return
}

// -----

// Calls stay, and so does a function that is not in the graph dialect.
// CHECK-LABEL: @custom(
// CHECK-NEXT: call @Scale(%arg0)
func.func @custom(%x: tensor<4xi32>) -> tensor<4xi32> {
  %0 = graph.custom "Scale"(%x) : (tensor<4xi32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}

// CHECK-LABEL: @foreign(
// CHECK-NEXT: arith.negf %arg0 : f64
func.func @foreign(%x: f64) -> f64 {
  %0 = arith.negf %x : f64
  return %0 : f64
}
