// RUN: xla-opt %s --split-input-file --vulkan-place | FileCheck %s

// The negation joins the first part, and stays on the device for the second.
// CHECK: vulkan.placement = {gpu = 3 : i64, host = {{\[\[}}"float64", "widen", 2]]}
// CHECK-LABEL: @around_the_host
// CHECK-NEXT: %[[EXP:.*]] = call @gpu_part_0(%arg0)
// CHECK-NEXT: graph.cast %[[EXP]]
// CHECK-NEXT: %[[BACK:.*]] = graph.cast
// CHECK-NEXT: call @gpu_part_1(%[[BACK]])
// CHECK: func.func private @gpu_part_1(tensor<40xf32>) -> tensor<40xf32> attributes {exec.gpu_part = 1 : i64}
// CHECK: module @vulkan
// CHECK-NEXT: @gpu_part_0(%arg0: tensor<40xf32>) -> (tensor<40xf32>, tensor<40xf32> {vulkan.resident = 0 : i64})
// CHECK: @gpu_part_1(%arg0: tensor<40xf32>, %arg1: tensor<40xf32> {vulkan.resident = 0 : i64})
func.func @around_the_host(%x: tensor<40xf32>) -> tensor<40xf32> {
  %0 = graph.exp %x : tensor<40xf32>
  %1 = graph.cast %0 : tensor<40xf32> to tensor<40xf64> loc("widen")
  %2 = graph.cast %1 : tensor<40xf64> to tensor<40xf32>
  %3 = graph.neg %x : tensor<40xf32>
  %4 = graph.add %2, %3 : tensor<40xf32>
  return %4 : tensor<40xf32>
}

// -----

// Only the counter is left in the loop, and a trip transfers nothing.
// CHECK-LABEL: @loop
// CHECK: call @[[FIRST:.*]](%arg1) : (tensor<40xf32>) -> ()
// CHECK: graph.while(%{{.*}}) : (tensor<i32>) -> tensor<i32>
// CHECK: graph.compare
// CHECK: graph.add
// CHECK-NEXT: call @{{.*}}() : () -> ()
// CHECK: call @{{.*}}() : () -> tensor<40xf32>
func.func @loop(%n: tensor<i32>, %x: tensor<40xf32>) -> tensor<40xf32> {
  %one = graph.constant dense<1> : tensor<i32>
  %0:2 = graph.while(%one, %x) : (tensor<i32>, tensor<40xf32>) -> (tensor<i32>, tensor<40xf32>) {
  ^bb0(%i: tensor<i32>, %a: tensor<40xf32>):
    %more = graph.compare lt %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
    graph.yield %more : tensor<i1>
  } do {
  ^bb0(%i: tensor<i32>, %a: tensor<40xf32>):
    %b = graph.mul %a, %x : tensor<40xf32>
    %next = graph.add %i, %one : tensor<i32>
    graph.yield %next, %b : tensor<i32>, tensor<40xf32>
  }
  return %0#1 : tensor<40xf32>
}

// -----

// CHECK: gpu = 0 : i64
// CHECK-SAME: "a shape that is known only at run time"
// CHECK-SAME: "bounds that are known only at run time"
// CHECK-SAME: "float16"
// CHECK-SAME: "scalars and shapes beside other host work"
// CHECK-LABEL: @left_alone
// CHECK-NOT: call
// CHECK: module @vulkan {
// CHECK-NEXT: }
func.func @left_alone(%x: tensor<?xf32>, %y: tensor<40xf32>, %s: tensor<2xi32>, %h: tensor<40xf16>)
    -> (tensor<?xf32>, tensor<4x10xf32>, tensor<40xf16>, tensor<2xi32>) {
  %0 = graph.neg %x : tensor<?xf32>
  %1 = graph.reshape %y, %s : (tensor<40xf32>, tensor<2xi32>) -> tensor<4x10xf32>
  %2 = graph.neg %h : tensor<40xf16>
  %3 = graph.neg %s : tensor<2xi32>
  return %0, %1, %2, %3 : tensor<?xf32>, tensor<4x10xf32>, tensor<40xf16>, tensor<2xi32>
}
