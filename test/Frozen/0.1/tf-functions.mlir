module {
  func.func @serving_default(%arg0: tensor<i32> {graph.name = "n"} loc("serving_default_n"), %arg1: tensor<?x3xf32> {graph.name = "x"} loc("serving_default_x")) -> (!tf.value {graph.name = "y"}) {
    %0 = tf.graph -> !tf.value {
      %1:2 = "tf.VarHandleOp"() {debug_name = "Variable/", dtype = f32, shape = array<i64: 3, 3>, shared_name = "Variable", value = dense<[[-1.187500e+00, 5.000000e-01, 1.250000e+00], [1.750000e+00, -1.375000e+00, 1.312500e+00], [1.125000e+00, -1.000000e+00, -8.125000e-01]]> : tensor<3x3xf32>} : () -> (!tf.value, !tf.control) loc("Variable")
      %2:2 = "tf.StatefulPartitionedCall"(%arg0, %arg1, %1#0) {config_proto = "\0A\07\0A\03CPU\10\01\0A\07\0A\03GPU\10\002\02J\008\01\82\01\00\92\01\02J\00", f = @tf.__inference_signature_wrapper_serve_171} : (tensor<i32>, tensor<?x3xf32>, !tf.value) -> (!tf.value, !tf.control) loc("StatefulPartitionedCall")
      tf.fetch %2#0 : !tf.value loc(unknown)
    } loc(unknown)
    return %0 : !tf.value loc(unknown)
  } loc(unknown)
  func.func private @tf.__inference_signature_wrapper_serve_171(%arg0: !tf.value loc("n"), %arg1: !tf.value loc("x"), %arg2: !tf.value loc("unknown")) -> !tf.value {
    %0 = tf.graph -> !tf.value {
      %1:2 = "tf.StatefulPartitionedCall"(%arg1, %arg0, %arg2) {config_proto = "\0A\07\0A\03CPU\10\01\0A\07\0A\03GPU\10\002\02J\008\01\82\01\00\92\01\02J\00", f = @tf.__inference_serve_162} : (!tf.value, !tf.value, !tf.value) -> (!tf.value, !tf.control) loc("StatefulPartitionedCall")
      %2:2 = "tf.Identity"(%1#0, %3) {T = f32} : (!tf.value, !tf.control) -> (!tf.value, !tf.control) loc("Identity")
      %3 = "tf.NoOp"(%1#1) : (!tf.control) -> !tf.control loc("NoOp")
      tf.fetch %2#0, %1#1 : !tf.value, !tf.control loc(unknown)
    } loc(unknown)
    return %0 : !tf.value loc(unknown)
  } loc(unknown)
  func.func private @tf.__inference_serve_162(%arg0: !tf.value loc("x"), %arg1: !tf.value loc("n"), %arg2: !tf.value loc("while_input_5")) -> !tf.value {
    %0 = tf.graph -> !tf.value {
      %1:2 = "tf.Const"() {dtype = i32, value = dense<0> : tensor<i32>} : () -> (!tf.value, !tf.control) loc("Const")
      %2:2 = "tf.Const"() {dtype = i32, value = dense<-1> : tensor<i32>} : () -> (!tf.value, !tf.control) loc("while/maximum_iterations")
      %3:2 = "tf.Const"() {dtype = i32, value = dense<0> : tensor<i32>} : () -> (!tf.value, !tf.control) loc("while/loop_counter")
      %4:5 = "tf.While"(%3#0, %2#0, %1#0, %arg0, %arg1, %arg2) {body = @tf.while_body_103, cond = @tf.while_cond_102} : (!tf.value, !tf.value, !tf.value, !tf.value, !tf.value, !tf.value) -> (!tf.value, !tf.value, !tf.value, !tf.value, !tf.control) loc("while")
      %5:2 = "tf.Identity"(%4#3, %6) {T = f32} : (!tf.value, !tf.control) -> (!tf.value, !tf.control) loc("Identity")
      %6 = "tf.NoOp"(%4#4) : (!tf.control) -> !tf.control loc("NoOp")
      tf.fetch %5#0, %4#4 : !tf.value, !tf.control loc(unknown)
    } loc(unknown)
    return %0 : !tf.value loc(unknown)
  } loc(unknown)
  func.func private @tf.while_body_103(%arg0: !tf.value loc("while_while_loop_counter"), %arg1: !tf.value loc("while_while_maximum_iterations"), %arg2: !tf.value loc("while_placeholder"), %arg3: !tf.value loc("while_placeholder_1"), %arg4: !tf.value loc("while_n_0"), %arg5: !tf.value loc("while_cond_input_0_0")) -> (!tf.value, !tf.value, !tf.value, !tf.value, !tf.value, !tf.value) {
    %0:6 = tf.graph -> !tf.value, !tf.value, !tf.value, !tf.value, !tf.value, !tf.value {
      %1:2 = "tf.Const"() {dtype = i32, value = dense<1> : tensor<i32>} : () -> (!tf.value, !tf.control) loc("while/add/y")
      %2:2 = "tf.AddV2"(%arg2, %1#0) {T = i32} : (!tf.value, !tf.value) -> (!tf.value, !tf.control) loc("while/add")
      %3:2 = "tf.Const"() {dtype = i32, value = dense<0> : tensor<i32>} : () -> (!tf.value, !tf.control) loc("while/Greater/y")
      %4:2 = "tf.Greater"(%arg2, %3#0) {T = i32} : (!tf.value, !tf.value) -> (!tf.value, !tf.control) loc("while/Greater")
      %5:2 = "tf.If"(%4#0, %arg5, %arg3) {Tcond = i1, else_branch = @tf.while_cond_false_125, then_branch = @tf.while_cond_true_124} : (!tf.value, !tf.value, !tf.value) -> (!tf.value, !tf.control) loc("while/cond")
      %6:2 = "tf.Identity"(%5#0) {T = f32} : (!tf.value) -> (!tf.value, !tf.control) loc("while/cond/Identity")
      %7:2 = "tf.Const"() {dtype = i32, value = dense<1> : tensor<i32>} : () -> (!tf.value, !tf.control) loc("while/add_1/y")
      %8:2 = "tf.AddV2"(%arg0, %7#0) {T = i32} : (!tf.value, !tf.value) -> (!tf.value, !tf.control) loc("while/add_1")
      %9:2 = "tf.Identity"(%8#0, %13) {T = i32} : (!tf.value, !tf.control) -> (!tf.value, !tf.control) loc("while/Identity")
      %10:2 = "tf.Identity"(%arg1, %13) {T = i32} : (!tf.value, !tf.control) -> (!tf.value, !tf.control) loc("while/Identity_1")
      %11:2 = "tf.Identity"(%2#0, %13) {T = i32} : (!tf.value, !tf.control) -> (!tf.value, !tf.control) loc("while/Identity_2")
      %12:2 = "tf.Identity"(%6#0, %13) {T = f32} : (!tf.value, !tf.control) -> (!tf.value, !tf.control) loc("while/Identity_3")
      %13 = "tf.NoOp"(%5#1) : (!tf.control) -> !tf.control loc("while/NoOp")
      tf.fetch %9#0, %10#0, %11#0, %12#0, %arg4, %arg5, %5#1 : !tf.value, !tf.value, !tf.value, !tf.value, !tf.value, !tf.value, !tf.control loc(unknown)
    } loc(unknown)
    return %0#0, %0#1, %0#2, %0#3, %0#4, %0#5 : !tf.value, !tf.value, !tf.value, !tf.value, !tf.value, !tf.value loc(unknown)
  } loc(unknown)
  func.func private @tf.while_cond_102(%arg0: !tf.value loc("while_while_loop_counter"), %arg1: !tf.value loc("while_while_maximum_iterations"), %arg2: !tf.value loc("while_placeholder"), %arg3: !tf.value loc("while_placeholder_1"), %arg4: !tf.value loc("while_less_n"), %arg5: !tf.value loc("while_while_cond_102___redundant_placeholder0")) -> !tf.value {
    %0 = tf.graph -> !tf.value {
      %1:2 = "tf.Less"(%arg2, %arg4) {T = i32} : (!tf.value, !tf.value) -> (!tf.value, !tf.control) loc("while/Less")
      %2:2 = "tf.Identity"(%1#0) {T = i1} : (!tf.value) -> (!tf.value, !tf.control) loc("while/Identity")
      tf.fetch %2#0 : !tf.value loc(unknown)
    } loc(unknown)
    return %0 : !tf.value loc(unknown)
  } loc(unknown)
  func.func private @tf.while_cond_false_125(%arg0: !tf.value loc("while_cond_placeholder"), %arg1: !tf.value loc("while_cond_neg_while_placeholder_1")) -> !tf.value {
    %0 = tf.graph -> !tf.value {
      %1:2 = "tf.Neg"(%arg1) {T = f32} : (!tf.value) -> (!tf.value, !tf.control) loc("while/cond/Neg")
      %2:2 = "tf.Identity"(%1#0) {T = f32} : (!tf.value) -> (!tf.value, !tf.control) loc("while/cond/Identity")
      tf.fetch %2#0 : !tf.value loc(unknown)
    } loc(unknown)
    return %0 : !tf.value loc(unknown)
  } loc(unknown)
  func.func private @tf.while_cond_true_124(%arg0: !tf.value loc("while_cond_134"), %arg1: !tf.value loc("while_cond_while_placeholder_1")) -> !tf.value {
    %0 = tf.graph -> !tf.value {
      %1:2 = "tf.StatefulPartitionedCall"(%arg1, %arg0) {config_proto = "\0A\07\0A\03CPU\10\01\0A\07\0A\03GPU\10\002\02J\008\01\82\01\00\92\01\02J\00", f = @tf.__inference_project_133} : (!tf.value, !tf.value) -> (!tf.value, !tf.control) loc("while/cond/StatefulPartitionedCall")
      %2:2 = "tf.Identity"(%1#0, %3) {T = f32} : (!tf.value, !tf.control) -> (!tf.value, !tf.control) loc("while/cond/Identity")
      %3 = "tf.NoOp"(%1#1) : (!tf.control) -> !tf.control loc("while/cond/NoOp")
      tf.fetch %2#0, %1#1 : !tf.value, !tf.control loc(unknown)
    } loc(unknown)
    return %0 : !tf.value loc(unknown)
  } loc(unknown)
  func.func private @tf.__inference_project_133(%arg0: !tf.value loc("x"), %arg1: !tf.value loc("matmul_readvariableop_resource")) -> !tf.value {
    %0 = tf.graph -> !tf.value {
      %1:2 = "tf.ReadVariableOp"(%arg1) {dtype = f32} : (!tf.value) -> (!tf.value, !tf.control) loc("matmul/ReadVariableOp")
      %2:2 = "tf.MatMul"(%arg0, %1#0) {T = f32} : (!tf.value, !tf.value) -> (!tf.value, !tf.control) loc("matmul")
      %3:2 = "tf.Identity"(%2#0, %4) {T = f32} : (!tf.value, !tf.control) -> (!tf.value, !tf.control) loc("Identity")
      %4 = "tf.NoOp"(%1#1) : (!tf.control) -> !tf.control loc("NoOp")
      tf.fetch %3#0, %1#1 : !tf.value, !tf.control loc(unknown)
    } loc(unknown)
    return %0 : !tf.value loc(unknown)
  } loc(unknown)
} loc(unknown)
