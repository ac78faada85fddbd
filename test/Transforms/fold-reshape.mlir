// RUN: xla-opt %s --fold-reshape --split-input-file --verify-diagnostics | FileCheck %s

// The channels are those of the new shape: 8, in two groups.
// CHECK-LABEL: @conv
// CHECK-NEXT: graph.conv2d %arg0 as [1, 4, 6, 8], %arg1 same
// CHECK-NEXT: return
func.func @conv(%x: tensor<1x8x8x3xf32>, %w: tensor<2x3x3x4xf32>) -> tensor<1x4x6x2xf32> {
  %s = graph.constant dense<[1, 4, 6, 8]> : tensor<4xi32>
  %0 = graph.reshape %x, %s : (tensor<1x8x8x3xf32>, tensor<4xi32>) -> tensor<1x4x6x8xf32>
  %1 = graph.conv2d %0, %w same : (tensor<1x4x6x8xf32>, tensor<2x3x3x4xf32>) -> tensor<1x4x6x2xf32>
  return %1 : tensor<1x4x6x2xf32>
}

// -----

!q = !quant.uniform<i8:f32, 0.5:3>

// CHECK-LABEL: @quantized_chain
// CHECK-NEXT: graph.depthwise_conv2d %arg0 as [1, 1, 5, 2], %arg1 valid
// CHECK-NEXT: return
func.func @quantized_chain(%x: tensor<1x5x1x2x!q>, %w: tensor<1x1x3x2x!q>) -> tensor<1x1x3x2x!q> {
  %0 = graph.squeeze %x axes [2] : (tensor<1x5x1x2x!q>) -> tensor<1x5x2x!q>
  %1 = graph.expand_dims %0 axes [1] : (tensor<1x5x2x!q>) -> tensor<1x1x5x2x!q>
  %2 = graph.depthwise_conv2d %1, %w valid : (tensor<1x1x5x2x!q>, tensor<1x1x3x2x!q>) -> tensor<1x1x3x2x!q>
  return %2 : tensor<1x1x3x2x!q>
}

// -----

// The shape arithmetic goes with the reshape.
// CHECK-LABEL: @dynamic_batch
// CHECK-NEXT: graph.dense %arg0 as [-1, 6], %arg1
// CHECK-NEXT: return
func.func @dynamic_batch(%x: tensor<?x2x3xf32>, %w: tensor<4x6xf32>) -> tensor<?x4xf32> {
  %zero = graph.constant dense<0> : tensor<1xi32>
  %one = graph.constant dense<1> : tensor<1xi32>
  %rest = graph.constant dense<-1> : tensor<1xi32>
  %0 = graph.shape %x : (tensor<?x2x3xf32>) -> tensor<3xi32>
  %1 = graph.slice %0, %zero, %one : (tensor<3xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
  %2 = graph.concat %1, %rest axis 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
  %3 = graph.reshape %x, %2 : (tensor<?x2x3xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  %4 = graph.dense %3, %w : (tensor<?x?xf32>, tensor<4x6xf32>) -> tensor<?x4xf32>
  return %4 : tensor<?x4xf32>
}

// -----

// CHECK-LABEL: @dynamic_rows
// CHECK: %[[ROWS:.*]] = graph.dense %arg0 as [-1, 6], %arg1 : {{.*}} -> tensor<?x4xf32>
// CHECK: graph.reshape %[[ROWS]], {{.*}} -> tensor<?x?x4xf32>
func.func @dynamic_rows(%x: tensor<?x?x2x3xf32>, %w: tensor<4x6xf32>, %s: tensor<3xi32>) -> tensor<?x?x4xf32> {
  // expected-remark @below {{more than one of its sizes is dynamic}}
  %0 = graph.reshape %x, %s : (tensor<?x?x2x3xf32>, tensor<3xi32>) -> tensor<?x?x6xf32>
  %1 = graph.dense %0, %w : (tensor<?x?x6xf32>, tensor<4x6xf32>) -> tensor<?x?x4xf32>
  return %1 : tensor<?x?x4xf32>
}

// -----

// CHECK-LABEL: @several_users
// CHECK: %[[FLAT:.*]] = graph.reshape %arg0
// CHECK-COUNT-2: graph.dense %arg0 as [1, 6], %arg1
// CHECK: graph.softmax %[[FLAT]]
func.func @several_users(%x: tensor<1x2x3xf32>, %w: tensor<4x6xf32>) -> (tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x6xf32>) {
  %s = graph.constant dense<[1, -1]> : tensor<2xi32>
  // expected-remark @below {{reshape is not folded: it feeds softmax, which can't absorb it}}
  %0 = graph.reshape %x, %s : (tensor<1x2x3xf32>, tensor<2xi32>) -> tensor<1x6xf32>
  %1 = graph.dense %0, %w : (tensor<1x6xf32>, tensor<4x6xf32>) -> tensor<1x4xf32>
  %2 = graph.dense %0, %w : (tensor<1x6xf32>, tensor<4x6xf32>) -> tensor<1x4xf32>
  %3 = graph.softmax %0 : tensor<1x6xf32>
  return %1, %2, %3 : tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x6xf32>
}

// -----

// CHECK-LABEL: @through_elementwise
// CHECK: %[[C:.*]] = graph.constant dense<{{.*}}> : tensor<1x2x3xf32>
// CHECK: %[[A:.*]] = graph.add %arg0, %[[C]] : tensor<1x2x3xf32>
// CHECK: %[[B:.*]] = graph.logistic %[[A]] : tensor<1x2x3xf32>
// CHECK: %[[Y:.*]] = graph.mul %[[A]], %[[B]] : tensor<1x2x3xf32>
// CHECK: graph.dense %[[Y]] as [1, 6]
func.func @through_elementwise(%x: tensor<1x2x3xf32>, %w: tensor<4x6xf32>) -> tensor<1x4xf32> {
  %s = graph.constant dense<[1, 6]> : tensor<2xi32>
  %c = graph.constant dense<[[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]]> : tensor<1x6xf32>
  %0 = graph.reshape %x, %s : (tensor<1x2x3xf32>, tensor<2xi32>) -> tensor<1x6xf32>
  %1 = graph.add %0, %c : tensor<1x6xf32>
  %2 = graph.logistic %1 : tensor<1x6xf32>
  %3 = graph.mul %1, %2 : tensor<1x6xf32>
  %4 = graph.dense %3, %w : (tensor<1x6xf32>, tensor<4x6xf32>) -> tensor<1x4xf32>
  return %4 : tensor<1x4xf32>
}

// -----

// CHECK-LABEL: @cancels
// CHECK-NEXT: %[[Y:.*]] = graph.add %arg0, %arg1 : (tensor<?x3xf32>, tensor<3xf32>) -> tensor<?x3xf32>
// CHECK-NEXT: return %[[Y]]
func.func @cancels(%x: tensor<?x3xf32>, %bias: tensor<3xf32>) -> tensor<?x3xf32> {
  %0 = graph.expand_dims %x axes [1] : (tensor<?x3xf32>) -> tensor<?x1x3xf32>
  %1 = graph.add %0, %bias : (tensor<?x1x3xf32>, tensor<3xf32>) -> tensor<?x1x3xf32>
  %2 = graph.squeeze %1 axes [1] : (tensor<?x1x3xf32>) -> tensor<?x3xf32>
  return %2 : tensor<?x3xf32>
}

// -----

// The bias would meet other elements before the reshape.
// CHECK-LABEL: @bias_of_new_channels
// CHECK: graph.reshape
// CHECK-NEXT: graph.add
// CHECK-NEXT: graph.dense %{{[0-9]+}}, %arg2
func.func @bias_of_new_channels(%x: tensor<2x3xf32>, %bias: tensor<2xf32>, %w: tensor<4x2xf32>) -> tensor<3x4xf32> {
  %s = graph.constant dense<[3, 2]> : tensor<2xi32>
  // expected-remark @below {{it can't reach a convolution or dense op through add}}
  %0 = graph.reshape %x, %s : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  %1 = graph.add %0, %bias : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %2 = graph.dense %1, %w : (tensor<3x2xf32>, tensor<4x2xf32>) -> tensor<3x4xf32>
  return %2 : tensor<3x4xf32>
}

// -----

// CHECK-LABEL: @left_alone
// CHECK-NOT: {{ as }}
func.func @left_alone(%x: tensor<?x?x2xf32>, %w: tensor<4x2xf32>) -> (tensor<?x1x?x4xf32>, tensor<?x1x4xf32>) {
  // expected-remark @below {{it gives conv2d its weights, not its input}}
  %f = graph.expand_dims %w axes [1, 2] : (tensor<4x2xf32>) -> tensor<4x1x1x2xf32>
  // expected-remark @below {{expand_dims is not folded: more than one of its sizes is dynamic}}
  %0 = graph.expand_dims %x axes [1] : (tensor<?x?x2xf32>) -> tensor<?x1x?x2xf32>
  %1 = graph.conv2d %0, %f valid : (tensor<?x1x?x2xf32>, tensor<4x1x1x2xf32>) -> tensor<?x1x?x4xf32>
  // expected-remark @below {{it must check at run time that a size is 1}}
  %2 = graph.squeeze %x axes [1] : (tensor<?x?x2xf32>) -> tensor<?x2xf32>
  %3 = graph.dense %2, %w : (tensor<?x2xf32>, tensor<4x2xf32>) -> tensor<?x4xf32>
  // expected-remark @below {{it is a result}}
  %4 = graph.expand_dims %3 axes [1] : (tensor<?x4xf32>) -> tensor<?x1x4xf32>
  return %1, %4 : tensor<?x1x?x4xf32>, tensor<?x1x4xf32>
}

// -----

func.func @channels_before_the_reshape(%x: tensor<1x8x8x3xf32>, %w: tensor<2x3x3x3xf32>) {
  // expected-error @below {{the channels of the input and the filter must match, but got [1, 4, 6, 8] and [2, 3, 3, 3]}}
  %0 = graph.conv2d %x as [1, 4, 6, 8], %w same : (tensor<1x8x8x3xf32>, tensor<2x3x3x3xf32>) -> tensor<1x4x6x2xf32>
  return
}

// -----

func.func @elements(%x: tensor<2x3xf32>, %w: tensor<1x4xf32>) {
  // expected-error @below {{must have as many elements, but got [2, 3] and [-1, 4]}}
  %0 = graph.dense %x as [-1, 4], %w : (tensor<2x3xf32>, tensor<1x4xf32>) -> tensor<1x1xf32>
  return
}

// -----

func.func @two_wildcards(%x: tensor<2x3xf32>, %w: tensor<1x3xf32>) {
  // expected-error @below {{the input's new sizes must be positive, but for one -1}}
  %0 = graph.dense %x as [-1, -1], %w : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<2x1xf32>
  return
}
