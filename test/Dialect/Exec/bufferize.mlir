// RUN: xla-opt %s --split-input-file --exec-bufferize --verify-diagnostics | FileCheck %s --implicit-check-not=memref.copy

// The caller's input is not written, even by an op that could work in place.
// CHECK-LABEL: @in_place()
// CHECK: %[[X:.*]] = exec.input 0 : memref<4xf32>
// CHECK: %[[Y:.*]] = memref.alloc()
// CHECK: linalg.exp ins(%[[X]] : {{.*}}) outs(%[[Y]] :
// CHECK: exec.output 0, %[[Y]]
func.func @in_place(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.exp ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @input_is_output()
// CHECK: %[[X:.*]] = exec.input 0
// CHECK: %[[Y:.*]] = exec.kept_alloc(
// CHECK: linalg.generic {{.*}} ins(%[[X]] : {{.*}}) outs(%[[Y]] :
// CHECK: exec.output 0, %[[Y]]
func.func @input_is_output(%x: tensor<?xf32>) -> tensor<?xf32> {
  return %x : tensor<?xf32>
}

// CHECK-LABEL: @loops_poll()
// CHECK: } do {
// CHECK-NEXT: ^bb0(%[[TRIPS:.*]]: i64):
// CHECK-NEXT: exec.poll %[[TRIPS]]
// CHECK-NEXT: %[[NEXT:.*]] = arith.addi %[[TRIPS]], %c1_i64
// CHECK: scf.yield %[[NEXT]]
func.func @loops_poll(%p: tensor<i1>) {
  %go = tensor.extract %p[] : tensor<i1>
  scf.while : () -> () {
    scf.condition(%go)
  } do {
    cf.assert %go, "keeps the loop alive"
    scf.yield
  }
  return
}

// -----

// expected-error @below {{function 'undefined' can't be compiled}}
func.func private @undefined(tensor<4xf32>) -> tensor<4xf32>

// -----

// A view's rows may lie further apart than its dynamic width, unless it has all columns.
// CHECK-LABEL: @dense_views()
// CHECK: %[[X:.*]] = exec.input 0
// CHECK: %[[COLUMNS:.*]] = memref.subview %[[X]]
// CHECK: %[[COPY:.*]] = memref.alloc(
// CHECK: linalg.generic {{.*}} ins(%[[COLUMNS]] : {{.*}}) outs(%[[COPY]] :
// CHECK-NOT: memref.alloc
// CHECK: exec.custom {{.*}}%[[COPY]]
func.func @dense_views(%x: tensor<?x8xf32>, %size: tensor<index>) {
  %n = tensor.extract %size[] : tensor<index>
  %columns = tensor.extract_slice %x[0, 0] [%n, %n] [1, 1] : tensor<?x8xf32> to tensor<?x?xf32>
  %rows = tensor.extract_slice %x[0, 0] [%n, 8] [1, 1] : tensor<?x8xf32> to tensor<?x8xf32>
  %0 = bufferization.to_buffer %columns read_only : tensor<?x?xf32> to memref<?x?xf32>
  %1 = bufferization.to_buffer %rows read_only : tensor<?x8xf32> to memref<?x8xf32>
  "exec.custom"(%0, %1) <{position = 0}> : (memref<?x?xf32>, memref<?x8xf32>) -> ()
  return
}
