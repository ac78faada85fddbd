// RUN: xla-opt %s --exec-to-llvm | FileCheck %s --implicit-check-not=cf.assert

// The numbers are offsets in abi::Context.

// CHECK-LABEL: @check(%arg0: !llvm.ptr)
// CHECK: llvm.mlir.constant(64 : i64)
// CHECK: %[[STATUS:.*]] = llvm.call %{{.*}}(%arg0,
// CHECK: %[[FAILED:.*]] = llvm.icmp "ne" %[[STATUS]]
// CHECK: cf.cond_br %[[FAILED]], ^[[EXIT:.*]], ^
// CHECK: ^[[EXIT]]:
// CHECK-NEXT: return
func.func @check() {
  %p = arith.constant false
  cf.assert %p, "must hold" loc("guard")
  return
}

// A size that overflows must fail to allocate.
// CHECK-LABEL: @allocation
// CHECK: arith.mului_extended
// CHECK: llvm.mlir.constant(32 : i64)
// CHECK: %[[MEMORY:.*]] = llvm.call
// CHECK: llvm.icmp "eq" %[[MEMORY]]
// CHECK: llvm.mlir.constant(40 : i64)
// CHECK: llvm.call
func.func @allocation() {
  %n = arith.constant 5 : index
  %0 = memref.alloc(%n) : memref<?xf32>
  memref.dealloc %0 : memref<?xf32>
  return
}

// CHECK-LABEL: @dispatch
// CHECK: %[[ARGUMENTS:.*]] = llvm.alloca
// CHECK: llvm.store %{{.*}}, %[[ARGUMENTS]]
// CHECK: llvm.mlir.constant(48 : i64)
// CHECK: llvm.call {{.*}} %[[ARGUMENTS]],
// CHECK: cf.cond_br
func.func @dispatch() {
  %n = arith.constant 5 : index
  %x = exec.arena 64 : memref<4xf32>
  exec.dispatch "fill" @kernel(%x) flops %n bytes %n : memref<4xf32>
  return
}

// CHECK: func.func private @kernel(%arg0: !llvm.ptr, %arg1: index, %arg2: index)
// CHECK-NEXT: llvm.load %arg0
func.func private @kernel(%x: memref<4xf32>, %part: index, %parts: index) {
  return
}

// CHECK: llvm.mlir.global {{.*}}("guard\00")
// CHECK: llvm.mlir.global {{.*}}("must hold\00")
