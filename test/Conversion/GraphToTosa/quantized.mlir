// RUN: xla-opt %s --split-input-file --graph-to-tosa --tosa-validate | FileCheck %s

!x = tensor<1x4x4x1x!quant.uniform<i8:f32, 0.5:-3>>
!w = tensor<2x1x1x1x!quant.uniform<i8:f32:0, {0.25, 0.125}>>
!y = tensor<1x4x4x2x!quant.uniform<i8:f32, 1.0:7>>

// CHECK: profiles = [pro_int], extensions = [doubleround]
// CHECK-LABEL: @per_channel(
// CHECK-SAME: tensor<1x4x4x1xi8> {xlakit.type = tensor<1x4x4x1x!quant.uniform<i8:f32, 5.000000e-01:-3>>}
// CHECK: %[[ZERO:.*]] = "tosa.const"() <{values = dense<-3> : tensor<1xi8>}>
// CHECK: %[[SUMS:.*]] = tosa.conv2d %arg0, %{{.*}}, %{{.*}}, %[[ZERO]], {{.*}}acc_type = i32
// CHECK: %[[SHIFTS:.*]] = "tosa.const"() <{values = dense<[33, 34]> : tensor<2xi8>}>
// CHECK: %[[Y:.*]] = tosa.rescale %[[SUMS]], %{{.*}}, %[[SHIFTS]], {{.*}}per_channel = true, rounding_mode = DOUBLE_ROUND
// CHECK-NEXT: tosa.clamp %[[Y]] {max_val = 13 : i8, min_val = 7 : i8}
func.func @per_channel(%x: !x) -> !y {
  %w = graph.constant dense<3> : tensor<2x1x1x1xi8> as !w
  %0 = graph.conv2d %x, %w same : (!x, !w) -> !y
  %1 = graph.clamp %0 min 0.0 max 6.0 : !y
  return %1 : !y
}

// -----

!x = tensor<4x!quant.uniform<u8:f32, 0.5:100>>

// CHECK-LABEL: @unsigned(
// CHECK-SAME: tensor<4xi8> {xlakit.type = tensor<4x!quant.uniform<u8:f32, 5.000000e-01:100>>}
// CHECK: %[[IN:.*]] = tosa.rescale %arg0, {{.*}}input_unsigned = true, output_unsigned = false
// CHECK: %[[Y:.*]] = tosa.table %[[IN]]
// CHECK: tosa.rescale %[[Y]], {{.*}}input_unsigned = false, output_unsigned = true
func.func @unsigned(%x: !x) -> !x {
  %0 = graph.tanh %x : !x
  return %0 : !x
}

// -----

!x = tensor<1x3x!quant.uniform<i16:f32, 0.5>>
!w = tensor<3x3x!quant.uniform<i8:f32, 0.125>>

// CHECK: profiles = [pro_int], extensions = [int16]
// CHECK-LABEL: @words(
// CHECK: tosa.conv2d {{.*}}acc_type = i48
// CHECK: tosa.rescale {{.*}}scale32 = false
func.func @words(%x: !x) -> !x {
  %w = graph.constant dense<3> : tensor<3x3xi8> as !w
  %0 = graph.dense %x, %w : (!x, !w) -> !x
  return %0 : !x
}

// -----

!x = tensor<4x!quant.uniform<i8:f32, 0.01>>

// The module's own target stays, and this one can't round twice.
// CHECK: level = none, profiles = [pro_int, pro_fp], extensions = [int4]
// CHECK-LABEL: @own_target(
// CHECK-NOT: DOUBLE_ROUND
module attributes {tosa.target_env = #tosa.target_env<specification_version = "1.0",
    level = none, profiles = [pro_int, pro_fp], extensions = [int4]>} {
  func.func @own_target(%x: !x) -> !x {
    %0 = graph.mul %x, %x : !x
    return %0 : !x
  }
}
