// RUN: xla-opt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @below {{must be stored as 'tensor<2xi8>'}}
  %0 = graph.constant dense<1> : tensor<2xi32> as tensor<2xui8>
  return
}

// -----

func.func @f() {
  // expected-error @below {{needs 12 bytes, but its blob has 8}}
  %0 = graph.constant dense_resource<short> : tensor<3xf32>
  return
}
{-# dialect_resources: {builtin: {short: "0x040000000000803F00000040"}} #-}

// -----

func.func @f() {
  // expected-error @below {{needs one scale for each slice along dimension 0}}
  %0 = graph.constant dense<1> : tensor<3xi8> as tensor<3x!quant.uniform<i8:f32:0, {0.5, 0.25}>>
  return
}

// -----

func.func @f(%a: tensor<2xf32>, %b: tensor<3xf32>) {
  // expected-error @below {{the shapes must broadcast, but got [2] and [3]}}
  %0 = graph.add %a, %b : (tensor<2xf32>, tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%a: tensor<2xf32>, %b: tensor<2xi32>) {
  // expected-error @below {{have the same element type}}
  %0 = graph.add %a, %b : (tensor<2xf32>, tensor<2xi32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%a: tensor<?x2xf32>) {
  // expected-error @below {{has a result of shape [?, 3], but its operands give [?, 2]}}
  %0 = graph.neg %a : (tensor<?x2xf32>) -> tensor<?x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2xf32>) {
  // expected-error @below {{needs bounds with min <= max}}
  %0 = graph.clamp %a min 1.0 max 0.0 : tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<1x8x8x3xf32>, %w: tensor<4x1x1x2xf32>) {
  // expected-error @below {{the channels of the input and the filter must match}}
  %0 = graph.conv2d %x, %w same : (tensor<1x8x8x3xf32>, tensor<4x1x1x2xf32>) -> tensor<1x8x8x4xf32>
  return
}

// -----

func.func @f(%x: tensor<1x2x2x3xf32>) {
  // expected-error @below {{the window must fit the image, but got [5, 5] and [2, 2]}}
  %0 = graph.max_pool %x [5, 5] valid : (tensor<1x2x2x3xf32>) -> tensor<1x?x?x3xf32>
  return
}

// -----

func.func @f(%x: tensor<2x2xf32>, %b: tensor<3xf32>) {
  // expected-error @below {{one entry per output channel, but got 3 and 2}}
  %0 = graph.dense %x, %x, %b : (tensor<2x2xf32>, tensor<2x2xf32>, tensor<3xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @f(%x: tensor<2x2xf32>, %w: tensor<2x2xf16>) {
  // expected-error @below {{needs a filter of 'f32', but got 'f16'}}
  %0 = graph.dense %x, %w : (tensor<2x2xf32>, tensor<2x2xf16>) -> tensor<2x2xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @below {{the inner dimensions must match, but got 3 and 2}}
  %0 = graph.matmul %a, %a : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @below {{axes must increase and stay below 2, but got [1, 0]}}
  %0 = graph.reduce sum %a axes [1, 0] : (tensor<2x3xf32>) -> tensor<f32>
  return
}

// -----

func.func @f(%a: tensor<2xi1>) {
  // expected-error @below {{can only take the min or max of booleans}}
  %0 = graph.reduce sum %a axes [0] : (tensor<2xi1>) -> tensor<i1>
  return
}

// -----

func.func @f(%a: tensor<6xf32>) {
  %shape = graph.constant dense<[4, -1]> : tensor<2xi32>
  // expected-error @below {{must have as many elements, but got [6] and [4, -1]}}
  %0 = graph.reshape %a, %shape : (tensor<6xf32>, tensor<2xi32>) -> tensor<4x?xf32>
  return
}

// -----

func.func @f(%a: tensor<6xf32>, %shape: tensor<?xi32>) {
  // expected-error @below {{must be short and of static shape}}
  %0 = graph.reshape %a, %shape : (tensor<6xf32>, tensor<?xi32>) -> tensor<?xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @below {{dimension 0 must have size 1}}
  %0 = graph.squeeze %a axes [0] : (tensor<2x3xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @below {{the permutation must name each dimension once}}
  %0 = graph.transpose %a [0, 0] : (tensor<2x3xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<2x4xf32>) {
  // expected-error @below {{may differ only along axis 0, but got [2, 3] and [2, 4]}}
  %0 = graph.concat %a, %b axis 0 : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @f(%a: tensor<6xf32>) {
  %four = graph.constant dense<4> : tensor<1xi32>
  // expected-error @below {{begin and size must lie within the input}}
  %0 = graph.slice %a, %four, %four : (tensor<6xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%a: tensor<6xf32>, %i: tensor<1xi32>) {
  // expected-error @below {{strides must be 32-bit and not 0}}
  %0 = graph.strided_slice %a, %i, %i strides [0] : (tensor<6xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %i: tensor<4x1xi32>) {
  // expected-error @below {{the batch dimensions must match, but got 2 and 4}}
  %0 = graph.gather %a, %i axis 1 batch_dims 1 : (tensor<2x3xf32>, tensor<4x1xi32>) -> tensor<2x1xf32>
  return
}

// -----

func.func @f(%p: tensor<i1>, %a: tensor<2xf32>, %b: tensor<?xf32>) {
  // expected-error @below {{value 0 from the second branch to fit 'tensor<2xf32>', but it is 'tensor<?xf32>'}}
  %0 = graph.if %p -> tensor<2xf32> {
    graph.yield %a : tensor<2xf32>
  } else {
    graph.yield %b : tensor<?xf32>
  }
  return
}

// -----

func.func @f(%p: tensor<i1>, %a: tensor<f32>) {
  // expected-error @below {{value 0 from the body to fit 'tensor<f32>', but it is 'tensor<i1>'}}
  %0 = graph.while(%a) : (tensor<f32>) -> tensor<f32> {
  ^bb0(%x: tensor<f32>):
    graph.yield %p : tensor<i1>
  } do {
  ^bb0(%x: tensor<f32>):
    graph.yield %p : tensor<i1>
  }
  return
}

// -----

// expected-error @below {{needs a string in "graph.name"}}
func.func private @f(tensor<f32> {graph.name = 1})
