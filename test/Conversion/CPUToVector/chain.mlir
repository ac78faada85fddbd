// RUN: xla-opt %s --cpu-generate-kernels --canonicalize --cse | FileCheck %s --implicit-check-not=cpu.

!narrow = memref<2x10x2x1xf32>
!wide = memref<2x10x2x8xf32>

// Only 3 rows of the image between the layers exist, and row r takes place r % 3.
// Before each row of the output, the first layer catches up with what that reads.
// The loop carries how far it has come.
// CHECK-LABEL: @two_layers
// CHECK: %[[LINES:.*]] = memref.alloca() {alignment = 64 : i64} : memref<48xf32>
// CHECK-NOT: memref.alloca
// CHECK: scf.for %{{.*}} iter_args(%[[DONE:.*]] = %c0) -> (index)
// CHECK: %[[AHEAD:.*]] = arith.subi %[[DONE]],
// CHECK: %[[BEGIN:.*]] = arith.maxsi %{{.*}}, %[[AHEAD]]
// CHECK: %[[END:.*]] = arith.minsi %{{.*}}, %c10
// CHECK: scf.for %[[ROW:.*]] = %[[BEGIN]] to %[[END]]
// CHECK: arith.remui %[[ROW]], %c3
// CHECK-COUNT-2: vector.store %{{.*}}, %[[LINES]][
// CHECK-NEXT: }
// CHECK: %[[NEXT:.*]] = arith.addi %{{.*}}, %[[END]]
// CHECK: vector.load %[[LINES]][
// CHECK-NOT: vector.store %{{.*}}, %[[LINES]][
// CHECK: scf.yield %[[NEXT]] : index
func.func private @two_layers(%x: !narrow, %b: memref<8xf32>, %w: memref<72xf32>, %y: !wide,
                              %range: index, %threads: index) {
  cpu.chain {
    %lines = cpu.lines 3 : !wide
    cpu.gemm %x, %b, %b, %lines {maps = [], window = array<i64: 1, 1>, strides = array<i64: 1, 1>,
        dilations = array<i64: 1, 1>, lanes = 8, channels = 1, rows = 2, vectors = 1, group = 1}
        : (!narrow, memref<8xf32>, memref<8xf32>, !wide) -> () {
    ^bb0(%sum: f32):
      cpu.yield %sum : f32
    }
    cpu.depthwise %lines, %w, %b, %y {maps = [], lanes = 8, columns = 2, window = array<i64: 3, 3>,
        strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, padding = array<i64: 1, 1>}
        : (!wide, memref<72xf32>, memref<8xf32>, !wide) -> () {
    ^bb0(%sum: f32):
      cpu.yield %sum : f32
    }
  }
  return
}

// Each layer's loop holds that of the layer before it.
// CHECK-LABEL: @three_layers
// CHECK-COUNT-2: memref.alloca() {alignment = 64 : i64} : memref<16xf32>
// CHECK: scf.for {{.*}} -> (index, index)
// CHECK: scf.for {{.*}} -> (index)
// CHECK: scf.for
// CHECK: math.absf
// CHECK: math.ceil
// CHECK: scf.yield %{{.*}} : index
// CHECK: math.floor
// CHECK: scf.yield %{{.*}} : index, index
func.func private @three_layers(%x: !wide, %w: memref<64xf32>, %b: memref<8xf32>, %y: !wide,
                                %range: index, %threads: index) {
  cpu.chain {
    %first = cpu.lines 1 : !wide
    %second = cpu.lines 1 : !wide
    cpu.gemm %x, %w, %b, %first {maps = [], window = array<i64: 1, 1>, strides = array<i64: 1, 1>,
        dilations = array<i64: 1, 1>, lanes = 8, channels = 8, rows = 2, vectors = 1, group = 1}
        : (!wide, memref<64xf32>, memref<8xf32>, !wide) -> () {
    ^bb0(%sum: f32):
      %0 = math.absf %sum : f32
      cpu.yield %0 : f32
    }
    cpu.gemm %first, %w, %b, %second {maps = [], window = array<i64: 1, 1>, strides = array<i64: 1, 1>,
        dilations = array<i64: 1, 1>, lanes = 8, channels = 8, rows = 2, vectors = 1, group = 1}
        : (!wide, memref<64xf32>, memref<8xf32>, !wide) -> () {
    ^bb0(%sum: f32):
      %0 = math.ceil %sum : f32
      cpu.yield %0 : f32
    }
    cpu.gemm %second, %w, %b, %y {maps = [], window = array<i64: 1, 1>, strides = array<i64: 1, 1>,
        dilations = array<i64: 1, 1>, lanes = 8, channels = 8, rows = 2, vectors = 1, group = 1}
        : (!wide, memref<64xf32>, memref<8xf32>, !wide) -> () {
    ^bb0(%sum: f32):
      %0 = math.floor %sum : f32
      cpu.yield %0 : f32
    }
  }
  return
}
