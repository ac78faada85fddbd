// RUN: xla-opt %s --fold-constants | FileCheck %s --check-prefixes=CHECK,TIGHT
// RUN: xla-opt %s --fold-constants=max-growth=2000 | FileCheck %s --check-prefixes=CHECK,LOOSE

// CHECK-LABEL: @chain
// CHECK-NEXT: %[[W:.*]] = graph.constant dense<{{.}}[0.000000e+00, 1.000000e+00], [5.000000e-01, -1.000000e+00]]>
// CHECK-NEXT: graph.add %arg0, %[[W]]
func.func @chain(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = graph.constant dense<[[1, 2], [3, -1]]> : tensor<2x2xi8> as tensor<2x2x!quant.uniform<i8:f32, 0.5:1>>
  %1 = graph.dequantize %0 : tensor<2x2x!quant.uniform<i8:f32, 0.5:1>> to tensor<2x2xf32>
  %2 = graph.transpose %1 [1, 0] : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %3 = graph.add %x, %2 : tensor<2x2xf32>
  return %3 : tensor<2x2xf32>
}

// CHECK-LABEL: @budget
// TIGHT: graph.tile
// LOOSE-NEXT: graph.constant {{.*}} : tensor<4000xf32>
// LOOSE-NEXT: return
func.func @budget() -> tensor<4000xf32> {
  %values = graph.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %times = graph.constant dense<2000> : tensor<1xi32>
  %0 = graph.tile %values, %times : (tensor<2xf32>, tensor<1xi32>) -> tensor<4000xf32>
  return %0 : tensor<4000xf32>
}

// CHECK-LABEL: @splats_stay_splats
// CHECK-NEXT: graph.constant dense<-2.000000e+00> : tensor<1000000xf32>
// CHECK-NEXT: return
func.func @splats_stay_splats() -> tensor<1000000xf32> {
  %0 = graph.constant dense<2.0> : tensor<1000000xf32>
  %1 = graph.neg %0 : tensor<1000000xf32>
  return %1 : tensor<1000000xf32>
}

// CHECK-LABEL: @elided_weights_stay
// CHECK: graph.neg
func.func @elided_weights_stay() -> tensor<2xf32> {
  %0 = graph.constant dense_resource<__elided__> : tensor<2xf32>
  %1 = graph.neg %0 : tensor<2xf32>
  return %1 : tensor<2xf32>
}
