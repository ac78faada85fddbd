// RUN: xla-opt %s --graph-fuse-layers | FileCheck %s

// CHECK-LABEL: @batch_norm
// CHECK-DAG: %[[W:.*]] = graph.constant dense<{{\[\[}}2.000000e+00, 6.000000e+00], [6.000000e+00, 1.200000e+01]]>
// CHECK-DAG: %[[B:.*]] = graph.constant dense<[4.000000e+00, 9.000000e+00]>
// CHECK: %[[Y:.*]] = graph.dense %arg0, %[[W]], %[[B]]
// CHECK-NEXT: return %[[Y]]
func.func @batch_norm(%x: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %w = graph.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %0 = graph.matmul %x, %w : (tensor<?x2xf32>, tensor<2x2xf32>) -> tensor<?x2xf32>
  %c = graph.constant dense<[2.0, 3.0]> : tensor<2xf32>
  %1 = graph.add %0, %c : (tensor<?x2xf32>, tensor<2xf32>) -> tensor<?x2xf32>
  %2 = graph.mul %c, %1 : (tensor<2xf32>, tensor<?x2xf32>) -> tensor<?x2xf32>
  return %2 : tensor<?x2xf32>
}

// CHECK-LABEL: @left_alone
// CHECK: graph.add
// CHECK: graph.sub
// CHECK: graph.mul
// CHECK: graph.add
func.func @left_alone(%x: tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2x2xf32>) {
  %w = graph.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %row = graph.constant dense<[2.0, 3.0]> : tensor<2xf32>
  %column = graph.constant dense<[[2.0], [3.0]]> : tensor<2x1xf32>
  // One value for each row is no bias.
  %0 = graph.dense %x, %w : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %1 = graph.add %0, %column : (tensor<2x2xf32>, tensor<2x1xf32>) -> tensor<2x2xf32>
  // The layer is what is subtracted.
  %2 = graph.dense %1, %w : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %3 = graph.sub %row, %2 : (tensor<2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  // Scaling shared weights would store them twice.
  %4 = graph.dense %3, %w : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %5 = graph.mul %4, %row : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  // The layer's own result is needed too.
  %6 = graph.dense %5, %w : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %7 = graph.add %6, %row : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %6, %7 : tensor<2x2xf32>, tensor<2x2xf32>
}

// The scaled weights would overflow, though the result need not.
// CHECK-LABEL: @overflow
// CHECK: graph.dense
// CHECK: graph.mul
func.func @overflow(%x: tensor<1x1xf32>) -> tensor<1x1xf32> {
  %w = graph.constant dense<1.0e30> : tensor<1x1xf32>
  %c = graph.constant dense<1.0e20> : tensor<1xf32>
  %0 = graph.dense %x, %w : (tensor<1x1xf32>, tensor<1x1xf32>) -> tensor<1x1xf32>
  %1 = graph.mul %0, %c : (tensor<1x1xf32>, tensor<1xf32>) -> tensor<1x1xf32>
  return %1 : tensor<1x1xf32>
}

// A float16 layer takes a bias, but its weights would be scaled to 0.
// CHECK-LABEL: @half
// CHECK: graph.dense %arg0, %{{.*}}, %{{.*}} :
// CHECK-NEXT: graph.mul
func.func @half(%x: tensor<1x1xf16>) -> tensor<1x1xf16> {
  %w = graph.constant dense<1.0e-4> : tensor<1x1xf16>
  %c = graph.constant dense<2.0e-4> : tensor<1xf16>
  %0 = graph.dense %x, %w : (tensor<1x1xf16>, tensor<1x1xf16>) -> tensor<1x1xf16>
  %1 = graph.add %0, %c : (tensor<1x1xf16>, tensor<1xf16>) -> tensor<1x1xf16>
  %2 = graph.mul %1, %c : (tensor<1x1xf16>, tensor<1xf16>) -> tensor<1x1xf16>
  return %2 : tensor<1x1xf16>
}
