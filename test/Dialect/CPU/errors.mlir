// RUN: xla-opt %s --split-input-file --verify-diagnostics

func.func @empty_chain() {
  // expected-error @below {{needs a layer}}
  cpu.chain {
    %0 = cpu.lines 1 : memref<1x4x4x8xf32>
  }
  return
}

// -----

func.func @not_a_layer(%x: memref<8xf32>) {
  // expected-error @below {{can hold only lines, and layers on images}}
  cpu.chain {
    linalg.exp ins(%x : memref<8xf32>) outs(%x : memref<8xf32>)
  }
  return
}

// -----

!image = memref<1x4x4x8xf32>
func.func @too_few_rows(%x: !image, %w: memref<72xf32>, %b: memref<8xf32>, %y: !image) {
  cpu.chain {
    %lines = cpu.lines 2 : !image
    cpu.depthwise %x, %w, %b, %lines {maps = [], lanes = 8, columns = 4, window = array<i64: 3, 3>,
        strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, padding = array<i64: 1, 1>}
        : (!image, memref<72xf32>, memref<8xf32>, !image) -> () {
    ^bb0(%sum: f32):
      cpu.yield %sum : f32
    }
    // expected-error @below {{must read the lines of the layer before, which hold its window}}
    cpu.depthwise %lines, %w, %b, %y {maps = [], lanes = 8, columns = 4, window = array<i64: 3, 3>,
        strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, padding = array<i64: 1, 1>}
        : (!image, memref<72xf32>, memref<8xf32>, !image) -> () {
    ^bb0(%sum: f32):
      cpu.yield %sum : f32
    }
  }
  return
}
