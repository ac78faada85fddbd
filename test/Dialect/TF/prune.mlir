// RUN: xla-opt %s --tf-prune | FileCheck %s

// CHECK-LABEL: @graph
// CHECK-NEXT: tf.graph
// CHECK-NEXT: "tf.Check"
// CHECK-NEXT: "tf.Neg"
// CHECK-NEXT: tf.fetch
func.func @graph(%x: tensor<f32>) -> !tf.value {
  %0 = tf.graph -> !tf.value {
    %a, %ac = "tf.Saver"(%b) : (!tf.value) -> (!tf.value, !tf.control)
    %b, %bc = "tf.Cycle"(%a) : (!tf.value) -> (!tf.value, !tf.control)
    %c = "tf.Check"(%x) : (tensor<f32>) -> !tf.control
    %y, %yc = "tf.Neg"(%x, %c) : (tensor<f32>, !tf.control) -> (!tf.value, !tf.control)
    tf.fetch %y : !tf.value
  }
  return %0 : !tf.value
}

// CHECK-LABEL: @effects
// CHECK-NEXT: "tf.Assert"(%arg0) {message = "too big"}
// CHECK-NEXT: "tf.AssignVariableOp"
// CHECK-NEXT: "tf.CheckNumerics"
// CHECK-NEXT: "tf.ResourceSparseApplyAdagrad"
// CHECK-NEXT: "tf.UsersOwn"
// CHECK-NEXT: return
func.func @effects(%x: !tf.value) {
  %text = "tf.Const"() {value = ["too big"]} : () -> !tf.value
  %shown = "tf.StringFormat"(%x) : (!tf.value) -> !tf.value
  "tf.Assert"(%x, %text, %shown) : (!tf.value, !tf.value, !tf.value) -> ()
  "tf.AssignVariableOp"(%x, %x) : (!tf.value, !tf.value) -> ()
  %checked = "tf.CheckNumerics"(%x) : (!tf.value) -> !tf.value
  "tf.ResourceSparseApplyAdagrad"(%x) : (!tf.value) -> ()
  "tf.UsersOwn"(%x) : (!tf.value) -> ()
  %read = "tf.ReadVariableOp"(%x) : (!tf.value) -> !tf.value
  %drawn = "tf.RandomUniform"(%x) : (!tf.value) -> !tf.value
  return
}
