// RUN: xla-opt %s --exec-describe-module="features=avx symbol=digits" | mlir-translate --mlir-to-llvmir | FileCheck %s

// CHECK-DAG: @xlakit.weights = external constant i8
// The version, then the weights with their size, the arena, the state and the scratch.
// CHECK-DAG: @digits = constant {{.*}} { i32 3, {{.*}}, ptr null, ptr @xlakit.weights, i64 128, i64 256, i64 0, i64 64 }
// CHECK-DAG: c"avx\00"
// CHECK-DAG: c"serve\00"
// A port's sizes; its rank, type, scale and zero point.
// CHECK-DAG: { i64 -1, i64 7 }
// CHECK-DAG: i32 2, i32 1, double 5.000000e-01, i64 3 }
// Output 1 updates input 0.
// CHECK-DAG: { { i32, i32 } { i32 1, i32 0 } }
// Output 1 may lie on the GPU.
// CHECK-DAG: { { i32 } { i32 1 } }
// CHECK: define internal void @entry(
#port = #exec.port<"x", "", tensor<?x7x!quant.uniform<i8:f32, 0.5:3>>>
module attributes {exec.arena_bytes = 256, exec.scratch_bytes = 64, exec.weight_bytes = 128} {
  llvm.func @entry(%context: !llvm.ptr) attributes {
      exec.signature = #exec.signature<"serve", [#port], [#port, #port]>,
      exec.gpu_outputs = array<i64: 1>,
      exec.updates = array<i64: -1, 0>} {
    llvm.return
  }
}
