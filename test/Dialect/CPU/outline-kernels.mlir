// RUN: xla-opt %s --cpu-outline-kernels | FileCheck %s
// RUN: xla-opt %s --cpu-outline-kernels=serial | FileCheck %s --check-prefix=SERIAL

// CHECK-LABEL: @main
// CHECK: exec.dispatch "elementwise" @[[EXP:.*]](%arg0, %arg1) flops %c100 bytes %c800
// CHECK: exec.dispatch "elementwise" @[[EXP]](%arg1, %arg0)
// CHECK: exec.dispatch "fill" @[[FILL:.*]](%arg0)
// CHECK-NEXT: linalg.exp ins(%arg2
// CHECK-NOT: scf.for
// CHECK: math.exp
// CHECK-NEXT: memref.store {{.*}}, %arg3
// SERIAL-COUNT-3: exec.dispatch {{.*}} {maxParts = 1 : i64}
func.func @main(%a: memref<100xf32>, %b: memref<100xf32>, %tiny: memref<4xf32>, %one: memref<1x1xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.exp ins(%a : memref<100xf32>) outs(%b : memref<100xf32>)
  linalg.exp ins(%b : memref<100xf32>) outs(%a : memref<100xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<100xf32>)
  linalg.exp ins(%tiny : memref<4xf32>) outs(%tiny : memref<4xf32>)
  linalg.exp ins(%one : memref<1x1xf32>) outs(%one : memref<1x1xf32>)
  return
}

// A fill that starts a reduction is in its kernel, unless it is read in between.
// CHECK-LABEL: @sums
// CHECK-NOT: "fill"
// CHECK: exec.dispatch "reduction" @[[SUM:[a-z_0-9]*]]
// CHECK: exec.dispatch "fill"
// CHECK: exec.dispatch "elementwise"
// CHECK: exec.dispatch "reduction"
func.func @sums(%a: memref<100x9xf32>, %b: memref<100xf32>, %c: memref<100xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%b : memref<100xf32>)
  linalg.reduce { arith.addf } ins(%a : memref<100x9xf32>) outs(%b : memref<100xf32>) dimensions = [1]
  linalg.fill ins(%zero : f32) outs(%b : memref<100xf32>)
  linalg.exp ins(%b : memref<100xf32>) outs(%c : memref<100xf32>)
  linalg.reduce { arith.addf } ins(%a : memref<100x9xf32>) outs(%b : memref<100xf32>) dimensions = [1]
  return
}

// CHECK: func.func private @[[EXP]](%arg0: memref<100xf32>, %arg1: memref<100xf32>, %arg2: index, %arg3: index)
// CHECK-NEXT: linalg.exp
// CHECK: func.func private @[[FILL]]
// CHECK-NEXT: arith.constant 0.0
// CHECK: func.func private @[[SUM]]
// CHECK: linalg.fill
// CHECK-NEXT: linalg.reduce
// CHECK: func.func private
// CHECK-NEXT: linalg.reduce
// CHECK-NOT: func.func
