// RUN: xla-opt %s --split-input-file --cpu-generate-kernels --verify-diagnostics

func.func private @channels(%x: memref<1x1xf32>, %w: memref<8xf32>, %y: memref<1x?xf32>, %range: index, %threads: index) {
  // expected-error @below {{needs a static number of output channels}}
  cpu.gemm %x, %w, %w, %y {maps = [], window = array<i64>, strides = array<i64>,
      dilations = array<i64>, lanes = 8, channels = 1, rows = 1, vectors = 1, group = 1}
      : (memref<1x1xf32>, memref<8xf32>, memref<8xf32>, memref<1x?xf32>) -> () {
  ^bb0(%sum: f32):
    cpu.yield %sum : f32
  }
  return
}

// -----

!image = memref<1x4x?x8xf32>
func.func private @width(%x: !image, %w: memref<72xf32>, %b: memref<8xf32>, %y: !image, %range: index, %threads: index) {
  // expected-error @below {{needs images of a static width}}
  cpu.depthwise %x, %w, %b, %y {maps = [], lanes = 8, columns = 4, window = array<i64: 3, 3>,
      strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, padding = array<i64: 1, 1>}
      : (!image, memref<72xf32>, memref<8xf32>, !image) -> () {
  ^bb0(%sum: f32):
    cpu.yield %sum : f32
  }
  return
}
