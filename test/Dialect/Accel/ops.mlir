// RUN: xla-opt %s --split-input-file --verify-diagnostics | xla-opt --split-input-file | FileCheck %s
// RUN: xla-opt %s --split-input-file --verify-diagnostics --graph-decompose | FileCheck %s --check-prefix=INLINED

// CHECK-LABEL: @round_trip
// CHECK-NEXT: accel.partition "npu"(%arg0) : (tensor<4xf32>) -> tensor<4xf32> {
// CHECK: accel.yield
// CHECK: #accel.refusal<rule = "rank", limit = "4", actual = "1", message = "why">

// INLINED-LABEL: @round_trip
// INLINED-NEXT: %[[A:.*]] = graph.abs %arg0 :
// INLINED-NEXT: graph.neg %[[A]] :
func.func @round_trip(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = accel.partition "npu"(%x) : (tensor<4xf32>) -> tensor<4xf32> {
  ^bb0(%input: tensor<4xf32>):
    %1 = graph.abs %input : tensor<4xf32>
    accel.yield %1 : tensor<4xf32>
  }
  %2 = graph.neg %0 {accel.refusal = #accel.refusal<rule = "rank", limit = "4", actual = "1", message = "why">} : tensor<4xf32>
  return %2 : tensor<4xf32>
}

// -----

func.func @arguments(%x: tensor<4xf32>) {
  // expected-error @below {{needs a block argument of each operand's type}}
  accel.partition "npu"(%x) : (tensor<4xf32>) -> () {
    accel.yield
  }
  return
}

// -----

func.func @results() {
  // expected-error @below {{must yield a value of each result's type}}
  %0 = accel.partition "npu"() : () -> tensor<4xf32> {
    accel.yield
  }
  return
}

// -----

func.func @nested() {
  accel.partition "npu"() : () -> () {
    // expected-error @below {{lies in another partition}}
    accel.partition "npu"() : () -> () {
      accel.yield
    }
    accel.yield
  }
  return
}

// -----

func.func @refused_inside() {
  accel.partition "npu"() : () -> () {
    // expected-error @below {{is refused, but lies in a partition}}
    accel.yield {accel.refusal = #accel.refusal<rule = "", limit = "", actual = "", message = "">}
  }
  return
}

// -----

// expected-error @below {{has the unknown attribute "accel.target"}}
func.func private @unknown() attributes {accel.target = "npu"}
