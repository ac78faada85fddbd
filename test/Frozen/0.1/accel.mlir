module {
  func.func @main(%arg0: tensor<1x8x8x2xf32> {graph.name = "image"} loc("image")) -> (tensor<1x4x4x4xf32> {graph.name = "scores"}) {
    %0 = graph.constant dense<[-1.125000e+00, 3.750000e-01]> : tensor<2xf32> loc("c4")
    %1 = graph.constant dense<[[[[-6.250000e-01, -1.687500e+00, 6.250000e-01], [-5.000000e-01, 2.500000e-01, 1.625000e+00]], [[1.437500e+00, 1.687500e+00, 1.750000e+00], [3.750000e-01, 0.000000e+00, -1.875000e+00]]], [[[-1.562500e+00, 1.250000e-01, 1.437500e+00], [-2.500000e-01, -2.000000e+00, -1.125000e+00]], [[1.062500e+00, -1.375000e+00, -1.187500e+00], [-8.750000e-01, 4.375000e-01, 1.375000e+00]]]]> : tensor<2x2x2x3xf32> loc("c3")
    %2 = accel.partition "frozen"(%arg0) : (tensor<1x8x8x2xf32>) -> tensor<1x8x8x3xf32> {
    ^bb0(%arg1: tensor<1x8x8x2xf32> loc("image")):
      %6 = graph.constant dense<[[[[-4.062500e-01, 4.062500e-01], [2.500000e-01, -3.281250e-01], [3.281250e-01, -2.031250e-01]], [[1.406250e-01, -1.406250e-01], [-2.812500e-01, -3.281250e-01], [-4.218750e-01, -4.218750e-01]], [[-4.375000e-01, -4.062500e-01], [3.281250e-01, 1.562500e-02], [-3.750000e-01, 3.125000e-02]]], [[[4.687500e-02, -0.000000e+00], [-2.968750e-01, -6.250000e-02], [3.750000e-01, -1.093750e-01]], [[0.000000e+00, 4.375000e-01], [-2.656250e-01, 2.187500e-01], [-1.562500e-02, 2.812500e-01]], [[-1.406250e-01, 4.687500e-02], [-1.250000e-01, 3.593750e-01], [4.218750e-01, 1.250000e-01]]], [[[4.843750e-01, 2.343750e-01], [3.281250e-01, 3.906250e-01], [-2.343750e-01, 4.843750e-01]], [[-1.093750e-01, -0.000000e+00], [-3.125000e-01, 3.281250e-01], [-1.562500e-01, 1.875000e-01]], [[-2.812500e-01, -1.562500e-01], [-1.093750e-01, -2.656250e-01], [-4.687500e-01, 2.656250e-01]]]]> : tensor<3x3x3x2xf32> loc("c1")
      %7 = graph.constant dense<[1.812500e+00, -1.125000e+00, -1.375000e+00]> : tensor<3xf32> loc("c2")
      %8 = graph.conv2d %arg1, %6, %7 same : (tensor<1x8x8x2xf32>, tensor<3x3x3x2xf32>, tensor<3xf32>) -> tensor<1x8x8x3xf32> loc("first")
      %9 = graph.tanh %8 : tensor<1x8x8x3xf32> loc("merged")
      accel.yield %9 : tensor<1x8x8x3xf32> loc(unknown)
    } loc(unknown)
    %3 = graph.conv2d %2, %1, %0 valid strides [2, 2] {accel.refusal = #accel.refusal<rule = "kernel", limit = "3x3 when stride is 2", actual = "2x2", message = "kernel is 2x2, but must be 3x3 when stride is 2">} : (tensor<1x8x8x3xf32>, tensor<2x2x2x3xf32>, tensor<2xf32>) -> tensor<1x4x4x2xf32> loc("strided")
    %4 = graph.sin %3 {accel.refusal = #accel.refusal<rule = "ops", limit = "the profile's ops", actual = "SIN", message = "frozen has no SIN layer">} : tensor<1x4x4x2xf32> loc("sine")
    %5 = accel.partition "frozen"(%4) : (tensor<1x4x4x2xf32>) -> tensor<1x4x4x4xf32> {
    ^bb0(%arg1: tensor<1x4x4x2xf32> loc("sine")):
      %6 = graph.constant dense<[[[[1.250000e-01, -2.500000e-01]]], [[[3.125000e-01, 1.250000e+00]]], [[[-1.125000e+00, -0.000000e+00]]], [[[-1.625000e+00, 6.250000e-02]]]]> : tensor<4x1x1x2xf32> loc("c5")
      %7 = graph.constant dense<[1.187500e+00, 2.000000e+00, -1.250000e-01, -8.125000e-01]> : tensor<4xf32> loc("c6")
      %8 = graph.conv2d %arg1, %6, %7 valid : (tensor<1x4x4x2xf32>, tensor<4x1x1x2xf32>, tensor<4xf32>) -> tensor<1x4x4x4xf32> loc("last")
      %9 = graph.softmax %8 : tensor<1x4x4x4xf32> loc("scores")
      accel.yield %9 : tensor<1x4x4x4xf32> loc(unknown)
    } loc(unknown)
    return %5 : tensor<1x4x4x4xf32> loc(unknown)
  } loc(unknown)
} loc(unknown)
