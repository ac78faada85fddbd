// RUN: xla-opt %s --cpu-generate-kernels --canonicalize --cse | FileCheck %s --implicit-check-not=cpu.

// Four pixels with three taps each load six inputs, three weights and the bias.
// CHECK-LABEL: @inputs_are_loaded_once
// CHECK-COUNT-10: vector.load {{.*}} vector<8xf32>
// CHECK-NOT: vector.load
// CHECK-COUNT-4: vector.store
// CHECK-NOT: vector.store
// CHECK: } else {
func.func private @inputs_are_loaded_once(%x: memref<1x2x6x8xf32>, %w: memref<24xf32>, %b: memref<8xf32>,
                                          %y: memref<1x2x4x8xf32>, %range: index, %threads: index) {
  cpu.depthwise %x, %w, %b, %y {maps = [], lanes = 8, columns = 4, window = array<i64: 1, 3>,
      strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, padding = array<i64: 0, 0>}
      : (memref<1x2x6x8xf32>, memref<24xf32>, memref<8xf32>, memref<1x2x4x8xf32>) -> () {
  ^bb0(%sum: f32):
    cpu.yield %sum : f32
  }
  return
}

// The image is not padded. The tiles at its sides leave taps out, and a row at
// its top or bottom has a shorter loop over the window.
// CHECK-LABEL: @edges
// CHECK-NOT: memref.alloc
// CHECK: %[[FIRST:.*]] = arith.maxsi
// CHECK: %[[END:.*]] = arith.minsi %{{.*}}, %c3
// CHECK: scf.if
// CHECK-COUNT-6: vector.fma
// CHECK-NOT: vector.fma
// CHECK: vector.store
// CHECK: scf.for %{{.*}} = %c1 to %c5 step %c1
// CHECK-COUNT-9: vector.fma
// CHECK-NOT: vector.fma
// CHECK: vector.store
// CHECK-COUNT-6: vector.fma
// CHECK-NOT: vector.fma
// CHECK: } else {
// CHECK: scf.for %{{.*}} = %[[FIRST]] to %[[END]] step %c1
// CHECK-COUNT-2: vector.fma
// CHECK-NEXT: scf.yield
!image = memref<1x6x6x8xf32>
func.func private @edges(%x: !image, %w: memref<72xf32>, %b: memref<8xf32>, %y: !image, %range: index, %threads: index) {
  cpu.depthwise %x, %w, %b, %y {maps = [], lanes = 8, columns = 1, window = array<i64: 3, 3>,
      strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, padding = array<i64: 1, 1>}
      : (!image, memref<72xf32>, memref<8xf32>, !image) -> () {
  ^bb0(%sum: f32):
    cpu.yield %sum : f32
  }
  return
}

// The padding above is part of the row's address, so that no load has a negative
// offset from that.
// CHECK-LABEL: @offsets
// CHECK-NOT: arith.constant -
// CHECK: vector.fma
func.func private @offsets(%x: !image, %w: memref<24xf32>, %b: memref<8xf32>, %y: !image, %range: index, %threads: index) {
  cpu.depthwise %x, %w, %b, %y {maps = [], lanes = 8, columns = 2, window = array<i64: 3, 1>,
      strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, padding = array<i64: 1, 0>}
      : (!image, memref<24xf32>, memref<8xf32>, !image) -> () {
  ^bb0(%sum: f32):
    cpu.yield %sum : f32
  }
  return
}

// A window of 25 taps is not unrolled, and 19 channels end in a vector of 3.
// CHECK-LABEL: @large_window
// CHECK-NOT: scf.if
// CHECK: scf.for %{{.*}} = %c0 to %c2 step %c1
// CHECK: scf.for
// CHECK-COUNT-5: vector.fma {{.*}} : vector<8xf32>
// CHECK-NEXT: scf.yield
// CHECK: scf.for
// CHECK-COUNT-5: vector.fma {{.*}} : vector<3xf32>
// CHECK-NEXT: scf.yield
func.func private @large_window(%x: memref<1x7x5x19xf32>, %w: memref<600xf32>, %b: memref<24xf32>,
                                %y: memref<1x2x1x19xf32>, %range: index, %threads: index) {
  cpu.depthwise %x, %w, %b, %y {maps = [], lanes = 8, columns = 4, window = array<i64: 5, 5>,
      strides = array<i64: 2, 2>, dilations = array<i64: 1, 1>, padding = array<i64: 0, 0>}
      : (memref<1x7x5x19xf32>, memref<600xf32>, memref<24xf32>, memref<1x2x1x19xf32>) -> () {
  ^bb0(%sum: f32):
    cpu.yield %sum : f32
  }
  return
}

// Threads share out the rows of all images, however many there are.
// CHECK-LABEL: @run_time_batch_and_height
// CHECK: %[[TASKS:.*]] = arith.muli %[[SIZES:sizes[_0-9]*]]#0, %[[SIZES]]#1
// CHECK: arith.muli %[[TASKS]],
// CHECK: scf.for
// CHECK: scf.for %[[TASK:.*]] =
// CHECK-DAG: arith.remui %[[TASK]], %[[SIZES]]#1
// CHECK-DAG: arith.divui %[[TASK]], %[[SIZES]]#1
// CHECK: vector.fma {{.*}} : vector<8xf32>
!any = memref<?x?x4x8xf32>
func.func private @run_time_batch_and_height(%x: !any, %w: memref<72xf32>, %b: memref<8xf32>, %y: !any,
                                             %range: index, %threads: index) {
  cpu.depthwise %x, %w, %b, %y {maps = [], lanes = 8, columns = 4, window = array<i64: 3, 3>,
      strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, padding = array<i64: 1, 1>}
      : (!any, memref<72xf32>, memref<8xf32>, !any) -> () {
  ^bb0(%sum: f32):
    cpu.yield %sum : f32
  }
  return
}
