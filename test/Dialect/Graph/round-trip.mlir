// RUN: xla-opt %s | xla-opt | FileCheck %s
// RUN: xla-opt %s --emit-bytecode | xla-opt | FileCheck %s
// RUN: xla-opt %s --mlir-print-op-generic | xla-opt | FileCheck %s

// CHECK-LABEL: @constants
func.func @constants() {
  // CHECK-NEXT: graph.constant dense<[1, 2]> : tensor<2xi32>
  %0 = graph.constant dense<[1, 2]> : tensor<2xi32>
  // CHECK-NEXT: graph.constant dense<[true, false]> : tensor<2xi1>
  %1 = graph.constant dense<[true, false]> : tensor<2xi1>
  // CHECK-NEXT: graph.constant dense<-1> : tensor<2xi8> as tensor<2xui8>
  %2 = graph.constant dense<-1> : tensor<2xi8> as tensor<2xui8>
  // CHECK-NEXT: graph.constant dense<3> : tensor<2xi8> as tensor<2x!quant.uniform<i8:f32, 5.000000e-01:1>>
  %3 = graph.constant dense<3> : tensor<2xi8> as tensor<2x!quant.uniform<i8:f32, 5.000000e-01:1>>
  // CHECK-NEXT: graph.constant dense_resource<weights> : tensor<2xf32>
  %4 = graph.constant dense_resource<weights> : tensor<2xf32>
  return
}

// CHECK-LABEL: @elementwise
func.func @elementwise(%arg0: tensor<?x4xf32>, %arg1: tensor<4xf32>, %arg2: tensor<i1>) {
  // CHECK-NEXT: graph.exp %arg0 :
  %0 = graph.exp %arg0 : tensor<?x4xf32>
  // CHECK-NEXT: graph.gelu %arg1 approximate :
  %1 = graph.gelu %arg1 approximate : tensor<4xf32>
  // CHECK-NEXT: graph.leaky_relu %arg1 alpha 2.500000e-01 :
  %2 = graph.leaky_relu %arg1 alpha 2.500000e-01 : tensor<4xf32>
  // CHECK-NEXT: graph.clamp %arg1 max 6.000000e+00 :
  %3 = graph.clamp %arg1 max 6.000000e+00 : tensor<4xf32>
  // CHECK-NEXT: graph.add %arg1, %arg1 : tensor<4xf32>
  %4 = graph.add %arg1, %arg1 : tensor<4xf32>
  // CHECK-NEXT: graph.add %arg0, %arg1 : (tensor<?x4xf32>, tensor<4xf32>) -> tensor<?x4xf32>
  %5 = graph.add %arg0, %arg1 : (tensor<?x4xf32>, tensor<4xf32>) -> tensor<?x4xf32>
  // CHECK-NEXT: graph.compare le %arg0, %arg1 :
  %6 = graph.compare le %arg0, %arg1 : (tensor<?x4xf32>, tensor<4xf32>) -> tensor<?x4xi1>
  // CHECK-NEXT: graph.select %arg2, %arg1, %arg1 :
  %7 = graph.select %arg2, %arg1, %arg1 : (tensor<i1>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  // CHECK-NEXT: graph.cast %arg1 : tensor<4xf32> to tensor<4xui8>
  %8 = graph.cast %arg1 : tensor<4xf32> to tensor<4xui8>
  // CHECK-NEXT: graph.quantize %arg1 : tensor<4xf32> to tensor<4x!quant.uniform<u8:f32, 5.000000e-01:128>>
  %9 = graph.quantize %arg1 : tensor<4xf32> to tensor<4x!quant.uniform<u8:f32, 5.000000e-01:128>>
  return
}

// CHECK-LABEL: @layers
func.func @layers(%arg0: tensor<1x8x8x3xf32>, %arg1: tensor<1x3x3x3xf32>, %arg2: tensor<1xf32>, %arg3: tensor<4xi32>, %arg4: tensor<2xi32>, %arg5: tensor<5x3xf32>) {
  // CHECK-NEXT: graph.conv2d %arg0, %arg1, %arg2 same strides [2, 1] :
  %0 = graph.conv2d %arg0, %arg1, %arg2 same strides [2, 1] : (tensor<1x8x8x3xf32>, tensor<1x3x3x3xf32>, tensor<1xf32>) -> tensor<1x4x8x1xf32>
  // CHECK-NEXT: graph.depthwise_conv2d %arg0, %arg1 valid dilations [1, 2] :
  %1 = graph.depthwise_conv2d %arg0, %arg1 valid dilations [1, 2] : (tensor<1x8x8x3xf32>, tensor<1x3x3x3xf32>) -> tensor<1x6x4x3xf32>
  // CHECK-NEXT: graph.transpose_conv2d %arg0, %arg1, %arg3 same :
  %2 = graph.transpose_conv2d %arg0, %arg1, %arg3 same : (tensor<1x8x8x3xf32>, tensor<1x3x3x3xf32>, tensor<4xi32>) -> tensor<1x?x?x1xf32>
  // CHECK-NEXT: graph.dense %arg0, %arg5 :
  %3 = graph.dense %arg0, %arg5 : (tensor<1x8x8x3xf32>, tensor<5x3xf32>) -> tensor<1x8x8x5xf32>
  // CHECK-NEXT: graph.matmul %arg5 transposed, %arg5 :
  %4 = graph.matmul %arg5 transposed, %arg5 : (tensor<5x3xf32>, tensor<5x3xf32>) -> tensor<3x3xf32>
  // CHECK-NEXT: graph.avg_pool %arg0 [2, 2] valid strides [2, 2] :
  %5 = graph.avg_pool %arg0 [2, 2] valid strides [2, 2] : (tensor<1x8x8x3xf32>) -> tensor<1x4x4x3xf32>
  // CHECK-NEXT: graph.softmax %arg5 beta 2.000000e+00 :
  %6 = graph.softmax %arg5 beta 2.000000e+00 : tensor<5x3xf32>
  // CHECK-NEXT: graph.resize bilinear %arg0, %arg4 half_pixel_centers :
  %7 = graph.resize bilinear %arg0, %arg4 half_pixel_centers : (tensor<1x8x8x3xf32>, tensor<2xi32>) -> tensor<1x?x?x3xf32>
  // CHECK-NEXT: graph.reduce mean %arg0 axes [1, 2] keep_dims :
  %8 = graph.reduce mean %arg0 axes [1, 2] keep_dims : (tensor<1x8x8x3xf32>) -> tensor<1x1x1x3xf32>
  // CHECK-NEXT: graph.arg_max %arg5 axis 1 :
  %9 = graph.arg_max %arg5 axis 1 : (tensor<5x3xf32>) -> tensor<5xi64>
  return
}

// CHECK-LABEL: @movement
func.func @movement(%arg0: tensor<1x6xf32>, %arg1: tensor<2xi32>, %arg2: tensor<2x2xi64>, %arg3: tensor<f32>) {
  // CHECK-NEXT: graph.shape %arg0 :
  %0 = graph.shape %arg0 : (tensor<1x6xf32>) -> tensor<2xi32>
  // CHECK-NEXT: graph.reshape %arg0, %arg1 :
  %1 = graph.reshape %arg0, %arg1 : (tensor<1x6xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  // CHECK-NEXT: graph.squeeze %arg0 axes [0] :
  %2 = graph.squeeze %arg0 axes [0] : (tensor<1x6xf32>) -> tensor<6xf32>
  // CHECK-NEXT: graph.expand_dims %arg0 axes [2] :
  %3 = graph.expand_dims %arg0 axes [2] : (tensor<1x6xf32>) -> tensor<1x6x1xf32>
  // CHECK-NEXT: graph.transpose %arg0 [1, 0] :
  %4 = graph.transpose %arg0 [1, 0] : (tensor<1x6xf32>) -> tensor<6x1xf32>
  // CHECK-NEXT: graph.pad %arg0, %arg2, %arg3 :
  %5 = graph.pad %arg0, %arg2, %arg3 : (tensor<1x6xf32>, tensor<2x2xi64>, tensor<f32>) -> tensor<?x?xf32>
  // CHECK-NEXT: graph.mirror_pad %arg0, %arg2 symmetric :
  %6 = graph.mirror_pad %arg0, %arg2 symmetric : (tensor<1x6xf32>, tensor<2x2xi64>) -> tensor<?x?xf32>
  // CHECK-NEXT: graph.concat %arg0, %arg0 axis 0 :
  %7 = graph.concat %arg0, %arg0 axis 0 : (tensor<1x6xf32>, tensor<1x6xf32>) -> tensor<2x6xf32>
  // CHECK-NEXT: graph.strided_slice %arg0, %arg1, %arg1 strides [1, -1] end_mask 2 shrink_mask 1 :
  %8 = graph.strided_slice %arg0, %arg1, %arg1 strides [1, -1] end_mask 2 shrink_mask 1 : (tensor<1x6xf32>, tensor<2xi32>, tensor<2xi32>) -> tensor<?xf32>
  // CHECK-NEXT: graph.gather %arg0, %arg2 axis 1 :
  %9 = graph.gather %arg0, %arg2 axis 1 : (tensor<1x6xf32>, tensor<2x2xi64>) -> tensor<1x2x2xf32>
  return
}

// CHECK-LABEL: @control_flow
// CHECK-SAME: {graph.alias = "go", graph.name = "p:0"}
func.func @control_flow(%p: tensor<i1> {graph.alias = "go", graph.name = "p:0"}, %x: tensor<2xf32>) {
  // CHECK-NEXT: graph.assert %arg0, "must hold"
  graph.assert %p, "must hold"
  // CHECK-NEXT: graph.while(%arg1) : (tensor<2xf32>) -> tensor<?xf32> {
  %0 = graph.while(%x) : (tensor<2xf32>) -> tensor<?xf32> {
  ^bb0(%a: tensor<?xf32>):
    // CHECK: graph.yield %arg0 : tensor<i1>
    graph.yield %p : tensor<i1>
  // CHECK-NEXT: } do {
  } do {
  ^bb0(%a: tensor<?xf32>):
    // CHECK: graph.if %arg0 -> tensor<?xf32> {
    %1 = graph.if %p -> tensor<?xf32> {
      // CHECK-NEXT: graph.yield %arg1 : tensor<2xf32>
      graph.yield %x : tensor<2xf32>
    // CHECK-NEXT: } else {
    } else {
      graph.yield %a : tensor<?xf32>
    }
    graph.yield %1 : tensor<?xf32>
  }
  return
}

// CHECK: weights: "0x040000000000803F00000040"
{-# dialect_resources: {builtin: {weights: "0x040000000000803F00000040"}} #-}
