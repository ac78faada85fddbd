module {
  func.func @serving_default(%arg0: tensor<?x3xf32> {graph.name = "x"} loc("x"), %arg1: tensor<i32> {graph.name = "n"} loc("n")) -> (!tf.value {graph.name = "y0"}) {
    %0 = "tf.Const"() {dtype = f32, value = dense<[[3.125000e-01, -5.000000e-01, -1.562500e+00], [1.250000e-01, 1.187500e+00, 1.562500e+00], [1.937500e+00, -5.000000e-01, -1.000000e+00]]> : tensor<3x3xf32>} : () -> !tf.value loc("w")
    %1 = "tf.Const"() {dtype = i32, value = dense<0> : tensor<i32>} : () -> !tf.value loc("while/Const")
    %2:2 = tf.while(%1, %arg0) : (!tf.value, tensor<?x3xf32>) -> (!tf.value, !tf.value) {
    ^bb0(%arg2: !tf.value loc("while/Merge"), %arg3: !tf.value loc("while/Merge_1")):
      %4 = "tf.Less"(%arg2, %arg1) {T = i32} : (!tf.value, tensor<i32>) -> !tf.value loc("while/Less")
      tf.yield %4 : !tf.value loc("while/while_context")
    } do {
    ^bb0(%arg2: !tf.value loc("while/Merge"), %arg3: !tf.value loc("while/Merge_1")):
      %4 = "tf.Less"(%arg2, %arg1) {T = i32} : (!tf.value, tensor<i32>) -> !tf.value loc("while/Less")
      %5 = "tf.Const"() {dtype = i32, value = dense<1> : tensor<i32>} : () -> !tf.value loc("while/add/y")
      %6 = "tf.AddV2"(%arg2, %5) {T = i32} : (!tf.value, !tf.value) -> !tf.value loc("while/add")
      %7 = "tf.Const"() {dtype = i32, value = dense<2> : tensor<i32>} : () -> !tf.value loc("while/mod/y")
      %8 = "tf.FloorMod"(%arg2, %7) {T = i32} : (!tf.value, !tf.value) -> !tf.value loc("while/mod")
      %9 = "tf.Const"() {dtype = i32, value = dense<0> : tensor<i32>} : () -> !tf.value loc("while/Equal/y")
      %10 = "tf.Equal"(%8, %9) {T = i32, incompatible_shape_error = true} : (!tf.value, !tf.value) -> !tf.value loc("while/Equal")
      %11 = tf.if %10 : !tf.value -> !tf.value {
        %12 = "tf.MatMul"(%arg3, %0) {T = f32, grad_a = false, grad_b = false, transpose_a = false, transpose_b = false} : (!tf.value, !tf.value) -> !tf.value loc("while/cond/MatMul")
        tf.yield %12 : !tf.value loc("while/cond/Merge")
      } else {
        %12 = "tf.Tanh"(%arg3) {T = f32} : (!tf.value) -> !tf.value loc("while/cond/Tanh")
        tf.yield %12 : !tf.value loc("while/cond/Merge")
      } loc("while/cond/Merge")
      tf.yield %6, %11 : !tf.value, !tf.value loc("while/while_context")
    } loc("while/while_context")
    %3 = "tf.Less"(%2#0, %arg1) {T = i32} : (!tf.value, tensor<i32>) -> !tf.value loc("while/Less")
    return %2#1 : !tf.value loc(unknown)
  } loc(unknown)
} loc(unknown)
