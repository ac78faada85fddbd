// RUN: xla-opt %s --tf-functionalize --split-input-file --verify-diagnostics | FileCheck %s

// The length doubles on each trip, so the body's Shape must not fold.
// CHECK-LABEL: @growing
// CHECK: graph.while(%arg0) : (tensor<1x4xi32>) -> tensor<?x4xi32>
// CHECK: } do {
// CHECK: graph.shape
func.func @growing(%x: tensor<1x4xi32>, %p: tensor<i1>) -> !tf.value {
  %0 = tf.while(%x) : (tensor<1x4xi32>) -> !tf.value {
  ^bb0(%c: !tf.value):
    tf.yield %p : tensor<i1>
  } do {
  ^bb0(%c: !tf.value):
    %axis = "tf.Const"() {dtype = i32, value = dense<0> : tensor<i32>} : () -> !tf.value
    %size = "tf.Size"(%c) : (!tf.value) -> !tf.value
    %more = "tf.Add"(%c, %size) : (!tf.value, !tf.value) -> !tf.value
    %both = "tf.ConcatV2"(%c, %more, %axis) : (!tf.value, !tf.value, !tf.value) -> !tf.value
    tf.yield %both : !tf.value
  }
  return %0 : !tf.value
}

// CHECK-LABEL: @dilated
// CHECK-NOT: graph.transpose
// CHECK: graph.conv2d %arg0, %{{.*}} valid dilations [2, 2]
// CHECK-NEXT: return
func.func @dilated(%x: tensor<1x7x7x1xf32>) -> !tf.value {
  %block = "tf.Const"() {dtype = i32, value = dense<2> : tensor<2xi32>} : () -> !tf.value
  %extra = "tf.Const"() {dtype = i32, value = dense<[[0, 1], [0, 1]]> : tensor<2x2xi32>} : () -> !tf.value
  %w = "tf.Const"() {dtype = f32, value = dense<1.0> : tensor<3x3x1x1xf32>} : () -> !tf.value
  %0 = "tf.SpaceToBatchND"(%x, %block, %extra) : (tensor<1x7x7x1xf32>, !tf.value, !tf.value) -> !tf.value
  %1 = "tf.Conv2D"(%0, %w) {padding = "VALID"} : (!tf.value, !tf.value) -> !tf.value
  %2 = "tf.BatchToSpaceND"(%1, %block, %extra) : (!tf.value, !tf.value, !tf.value) -> !tf.value
  return %2 : !tf.value
}

// An unsupported op that no result needs does not matter.
// CHECK-LABEL: @unused_result
// CHECK: graph.neg
func.func @unused_result(%x: tensor<f32>, %p: tensor<i1>) -> !tf.value {
  %0:2 = tf.if %p : tensor<i1> -> !tf.value, !tf.value {
    %a = "tf.Neg"(%x) : (tensor<f32>) -> !tf.value
    %b = "tf.OptionalNone"() : () -> !tf.value
    tf.yield %a, %b : !tf.value, !tf.value
  } else {
    tf.yield %x, %x : tensor<f32>, tensor<f32>
  }
  return %0#0 : !tf.value
}

// -----

// Not even dead code goes from a module with no tf ops.
// CHECK-LABEL: @untouched
// CHECK-NEXT: graph.neg
func.func @untouched(%x: tensor<f32>) {
  %0 = graph.neg %x : tensor<f32>
  return
}

// -----

func.func @type_conflict(%x: tensor<f32> loc("zeros"), %p: tensor<i1>) -> !tf.value {
  // expected-error @+2 {{the loop's carry 0 ('merge') enters as float32[], but the body returns int32[]}}
  // expected-note @+1 {{it enters from 'zeros', and is returned by 'cast'}}
  %0 = tf.while(%x) : (tensor<f32>) -> !tf.value {
  ^bb0(%c: !tf.value):
    tf.yield %p : tensor<i1>
  } do {
  ^bb0(%c: !tf.value loc("merge")):
    %1 = "tf.Cast"(%c) {DstT = i32} : (!tf.value) -> !tf.value loc("cast")
    tf.yield %1 : !tf.value
  }
  return %0 : !tf.value
}

// -----

func.func @wrong_rank(%x: tensor<3xf32>) -> !tf.value {
  // expected-error @+1 {{input 0 must be a tensor of rank 4, but is tensor<3xf32>}}
  %0 = "tf.MaxPool"(%x) : (tensor<3xf32>) -> !tf.value
  return %0 : !tf.value
}
