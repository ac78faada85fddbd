func.func @main(%x: tensor<4xf32> {graph.name = "x"})
    -> (tensor<4xf32> {graph.name = "y"}) {
  %y = graph.hard_swish %x : tensor<4xf32> loc("activation")
  return %y : tensor<4xf32>
}
