func.func @main(%x: tensor<8xf32> {graph.name = "x"})
    -> (tensor<8xf32> {graph.name = "erfc"}, tensor<8xf32> {graph.name = "log"}) {
  %erfc = graph.erfc %x : tensor<8xf32> loc("erfc")
  %log = graph.log %erfc : tensor<8xf32> loc("log")
  return %erfc, %log : tensor<8xf32>, tensor<8xf32>
}
