// RUN: xla-opt %s --accel-partition="target=tflite-gpu deny=MIRROR_PAD" --split-input-file | FileCheck %s

// The delegate slices no matrix, so this one becomes an image.
// CHECK-LABEL: @matrix
// CHECK: accel.partition
// CHECK: graph.tanh
// CHECK: graph.reshape
// CHECK: graph.strided_slice {{.*}} strides [1, 1, 1, 2] begin_mask 4 end_mask 4 {{.*}} -> tensor<1x1x2x3xf32>
// CHECK: graph.reshape
// CHECK: graph.abs
// CHECK: accel.yield
func.func @matrix(%x: tensor<2x6xf32>) -> tensor<2x3xf32> {
  %begin = graph.constant dense<[0, 1]> : tensor<2xi32>
  %end = graph.constant dense<[0, 6]> : tensor<2xi32>
  %0 = graph.tanh %x : tensor<2x6xf32>
  %1 = graph.strided_slice %0, %begin, %end strides [1, 2] begin_mask 1 end_mask 1
      : (tensor<2x6xf32>, tensor<2xi32>, tensor<2xi32>) -> tensor<2x3xf32>
  %2 = graph.abs %1 : tensor<2x3xf32>
  return %2 : tensor<2x3xf32>
}

// -----

// What the target takes as it is, or refuses at any rank, keeps its rank.
// CHECK-LABEL: @unchanged
// CHECK-NOT: graph.reshape
// CHECK: return
func.func @unchanged(%x: tensor<2x3xf32>, %n: tensor<2x3xi32>, %d: tensor<?x3xf32>)
    -> (tensor<4x3xf32>, tensor<4x5xi32>, tensor<4x5xf32>, tensor<?x5xf32>) {
  %margins = graph.constant dense<1> : tensor<2x2xi32>
  %0 = graph.concat %x, %x axis 0 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<4x3xf32>
  %1 = graph.pad %n, %margins : (tensor<2x3xi32>, tensor<2x2xi32>) -> tensor<4x5xi32>
  %2 = graph.mirror_pad %x, %margins reflect : (tensor<2x3xf32>, tensor<2x2xi32>) -> tensor<4x5xf32>
  %3 = graph.pad %d, %margins : (tensor<?x3xf32>, tensor<2x2xi32>) -> tensor<?x5xf32>
  return %0, %1, %2, %3 : tensor<4x3xf32>, tensor<4x5xi32>, tensor<4x5xf32>, tensor<?x5xf32>
}
