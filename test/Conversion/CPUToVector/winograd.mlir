// RUN: xla-opt %s --cpu-generate-kernels --canonicalize --cse | FileCheck %s --implicit-check-not=cpu.

// Each of a patch's 16 pixels is loaded once. Weights of 1 and -1 take no
// multiplication, and one of 0 takes nothing.
// CHECK-LABEL: @to_winograd
// CHECK-NOT: {{vector.fma|arith.mulf}}
// CHECK-COUNT-16: vector.load {{.*}} vector<8xf32>
// CHECK-NOT: {{vector.load|vector.fma|arith.mulf}}
// CHECK-COUNT-16: vector.store
// CHECK-NOT: vector.store
func.func private @to_winograd(%x: memref<1x6x6x8xf32>, %y: memref<16x1x2x2x8xf32>, %range: index, %threads: index) {
  cpu.to_winograd %x, %y {maps = [], lanes = 8, tile = 2, matrix = array<f32:
      1.0, 0.0, -1.0, 0.0,  0.0, 1.0, 1.0, 0.0,  0.0, -1.0, 1.0, 0.0,  0.0, 1.0, 0.0, -1.0>}
      : (memref<1x6x6x8xf32>, memref<16x1x2x2x8xf32>) -> () {
  ^bb0(%sum: f32):
    cpu.yield %sum : f32
  }
  return
}

// Any other weight is a multiply-add, and 11 channels end in a vector of 3.
// CHECK-LABEL: @weights_and_tail
// CHECK: vector.fma {{.*}} : vector<8xf32>
// CHECK-COUNT-4: vector.store {{.*}} vector<8xf32>
// CHECK: vector.fma {{.*}} : vector<3xf32>
// CHECK-COUNT-4: vector.store {{.*}} vector<3xf32>
// CHECK-NOT: {{vector.store|arith.minsi}}
func.func private @weights_and_tail(%x: memref<16x1x2x2x11xf32>, %y: memref<1x4x4x11xf32>, %range: index, %threads: index) {
  cpu.from_winograd %x, %y {maps = [], lanes = 8, tile = 2,
      matrix = array<f32: 1.0, 1.0, 1.0, 0.0,  0.0, 1.0, -0.5, 1.0>}
      : (memref<16x1x2x2x11xf32>, memref<1x4x4x11xf32>) -> () {
  ^bb0(%sum: f32):
    cpu.yield %sum : f32
  }
  return
}

// The image has 3 rows, so a tile's second row may lie past it. That lands on the
// last row, with no branch.
// CHECK-LABEL: @past_the_edge
// CHECK-NOT: scf.if
// CHECK: arith.minsi %{{.*}}, %c2
// CHECK-NOT: {{scf.if|arith.minsi}}
func.func private @past_the_edge(%x: memref<16x1x2x2x8xf32>, %y: memref<1x3x4x8xf32>, %range: index, %threads: index) {
  cpu.from_winograd %x, %y {maps = [], lanes = 8, tile = 2,
      matrix = array<f32: 1.0, 1.0, 1.0, 0.0,  0.0, 1.0, -1.0, -1.0>}
      : (memref<16x1x2x2x8xf32>, memref<1x3x4x8xf32>) -> () {
  ^bb0(%sum: f32):
    cpu.yield %sum : f32
  }
  return
}

// A tile that is not safe is a direct convolution, over 9 taps and 5 channels.
// Both ways end in the epilogue.
// CHECK-LABEL: @guarded
// CHECK: memref.load {{.*}}xi8
// CHECK: scf.if
// CHECK-COUNT-16: vector.load
// CHECK-COUNT-2: math.absf
// CHECK: } else {
// CHECK: scf.for %{{.*}} = %c0 to %c9
// CHECK: scf.for %{{.*}} = %c0 to %c5
// CHECK-COUNT-4: vector.fma
// CHECK-NEXT: scf.yield
// CHECK-COUNT-2: math.absf
func.func private @guarded(%x: memref<16x1x2x2x8xf32>, %safe: memref<1x2x2xi8>, %image: memref<1x6x6x5xf32>,
                           %w: memref<360xf32>, %y: memref<1x4x4x8xf32>, %range: index, %threads: index) {
  cpu.guarded_from_winograd %x, %safe, %image, %w, %y {maps = [], lanes = 8, tile = 2,
      matrix = array<f32: 1.0, 1.0, 1.0, 0.0,  0.0, 1.0, -1.0, -1.0>}
      : (memref<16x1x2x2x8xf32>, memref<1x2x2xi8>, memref<1x6x6x5xf32>, memref<360xf32>, memref<1x4x4x8xf32>) -> () {
  ^bb0(%sum: f32):
    %0 = math.absf %sum : f32
    cpu.yield %0 : f32
  }
  return
}
