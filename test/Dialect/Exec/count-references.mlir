// RUN: xla-opt %s --exec-count-references | FileCheck %s

// A list that is only updated is never shared, even through a branch.
// CHECK-LABEL: @in_place
// CHECK-NOT: exec.list_re{{tain|lease}}
// CHECK: %[[LAST:.*]] = scf.if
// CHECK-NOT: exec.list_re{{tain|lease}}
// CHECK: exec.list_size %[[LAST]]
// CHECK-NEXT: exec.list_release %[[LAST]]
func.func @in_place(%n: index, %p: i1) -> index {
  %0 = exec.list_new %n : (index) -> !exec.list
  %1 = scf.if %p -> !exec.list {
    %2 = exec.list_resize %0, %n : (!exec.list, index) -> !exec.list
    scf.yield %2 : !exec.list
  } else {
    scf.yield %0 : !exec.list
  }
  %size = exec.list_size %1 : (!exec.list) -> index
  return %size : index
}

// CHECK-LABEL: @shared
// CHECK: %[[OLD:.*]] = exec.list_new
// CHECK-NEXT: exec.list_retain %[[OLD]]
// CHECK-NEXT: %[[NEW:.*]] = exec.list_resize
// CHECK-NEXT: exec.list_release %[[NEW]]
// CHECK-NEXT: exec.list_read
// CHECK-NEXT: memref.load
// CHECK-NEXT: exec.list_release %[[OLD]]
func.func @shared(%n: index) -> f32 {
  %0 = exec.list_new %n : (index) -> !exec.list
  %1 = exec.list_resize %0, %n : (!exec.list, index) -> !exec.list
  %entry = exec.list_read %0, %n : (!exec.list, index) -> memref<f32>
  %value = memref.load %entry[] : memref<f32>
  return %value : f32
}
