// RUN: xla-opt %s --vulkan-legalize-scalars | FileCheck %s --check-prefixes=CHECK,PAIRS
// RUN: xla-opt %s --vulkan-describe-device=device=int64 --vulkan-legalize-scalars | FileCheck %s --check-prefixes=CHECK,NATIVE

// CHECK-LABEL: @narrow
// CHECK-COUNT-2: arith.extui {{.*}} : i8 to i32
// CHECK-NEXT: arith.minui {{.*}} : i32
// CHECK-NEXT: arith.trunci
// CHECK-COUNT-2: arith.extsi {{.*}} : i8 to i32
// CHECK-NEXT: arith.cmpi slt, {{.*}} : i32
func.func @narrow(%a: i8, %b: i8) -> i1 {
  %0 = arith.minui %a, %b : i8
  %1 = arith.cmpi slt, %0, %b : i8
  return %1 : i1
}

// CHECK-LABEL: @wide
// PAIRS-NOT: {{i64|scf.for}}
// NATIVE: arith.divsi {{.*}} : i64
// NATIVE: arith.maxsi {{.*}} : i64
// NATIVE: arith.minsi {{.*}} : i64
// CHECK: arith.index_cast {{.*}} : i32 to index
func.func @wide(%a: i32, %b: i32) -> index {
  %0 = arith.extsi %a : i32 to i64
  %1 = arith.extui %b : i32 to i64
  %2 = arith.divsi %0, %1 : i64
  %3 = arith.index_cast %2 : i64 to index
  return %3 : index
}

// CHECK-LABEL: @functions
// CHECK-NOT: {{math.(erf|tanh|exp|log|sin|powf|atan2)|arith.remf|scf.for}}
// CHECK: math.sqrt
func.func @functions(%x: f32) -> f32 {
  %0 = math.erf %x : f32
  %1 = math.tanh %0 : f32
  %2 = math.exp %1 : f32
  %3 = math.log %2 : f32
  %4 = math.sin %3 : f32
  %5 = math.powf %4, %x : f32
  %6 = math.atan2 %5, %x : f32
  %7 = arith.remf %6, %x : f32
  %8 = math.sqrt %7 : f32
  return %8 : f32
}

// CHECK-LABEL: @rounding
// CHECK-NEXT: spirv.FAdd {{.*}} {no_contraction}
// CHECK-NEXT: spirv.FSub {{.*}} {no_contraction}
// CHECK-NEXT: arith.addf {{.*}} fastmath<reassoc>
func.func @rounding(%x: f32, %y: f32) -> f32 {
  %0 = arith.addf %x, %y : f32
  %1 = arith.subf %0, %y : f32
  %2 = arith.addf %1, %y fastmath<reassoc> : f32
  return %2 : f32
}

// A device's own quotient may be just under a whole number.
// CHECK-LABEL: @floor_of_quotient
// CHECK: arith.remui
// CHECK: %[[EXACT:.*]] = arith.select {{.*}} : f32
// CHECK-NEXT: math.floor %[[EXACT]]
func.func @floor_of_quotient(%x: f32, %y: f32) -> f32 {
  %0 = arith.divf %x, %y : f32
  %1 = math.floor %0 : f32
  return %1 : f32
}

// A padded half is chosen as bits, and only a float that is none is rounded.
// CHECK-LABEL: @halves
// CHECK-NOT: f16
// CHECK: arith.select {{.*}} : i32
// CHECK-NOT: PackHalf
// CHECK: spirv.GL.UnpackHalf2x16
// CHECK: spirv.GL.PackHalf2x16
// CHECK-NOT: f16
// CHECK: return
func.func @halves(%bits: i16, %inside: i1, %x: f32) -> (f32, i16) {
  %zero = arith.constant 0.0 : f32
  %0 = arith.bitcast %bits : i16 to f16
  %1 = arith.extf %0 fastmath<afn> : f16 to f32
  %2 = arith.select %inside, %1, %zero : f32
  %3 = arith.truncf %2 : f32 to f16
  %4 = arith.extf %3 fastmath<afn> : f16 to f32
  %5 = arith.truncf %x : f32 to f16
  %6 = arith.bitcast %5 : f16 to i16
  return %4, %6 : f32, i16
}
