// RUN: xla-opt %s --exec-make-entry-point | FileCheck %s

// The host reads input 1, also through a view, and output 1. It copies input 3 to output 2.
// CHECK-LABEL: func.func @mixed
// CHECK-SAME: exec.gpu_inputs = array<i64: 0, 2>, exec.gpu_outputs = array<i64: 0>
func.func @mixed(%a: memref<4xf32>, %b: memref<2x2xf32>, %c: memref<2x2xf32>, %d: memref<4xf32>,
                 %unused: memref<?xf32>) -> (memref<4xf32>, memref<4xf32>, memref<4xf32>) {
  %flatB = memref.collapse_shape %b [[0, 1]] : memref<2x2xf32> into memref<4xf32>
  %flatC = memref.collapse_shape %c [[0, 1]] : memref<2x2xf32> into memref<4xf32>
  %x = memref.alloc() : memref<4xf32>
  %y = memref.alloc() : memref<4xf32>
  exec.submit 0(%a, %b, %flatC, %x, %y)
      : memref<4xf32>, memref<2x2xf32>, memref<4xf32>, memref<4xf32>, memref<4xf32>
  memref.copy %flatB, %y : memref<4xf32> to memref<4xf32>
  return %x, %y, %d : memref<4xf32>, memref<4xf32>, memref<4xf32>
}

// CHECK-LABEL: func.func @onTheCPU
// CHECK-NOT: exec.gpu_inputs
func.func @onTheCPU(%a: memref<4xf32>) {
  return
}
