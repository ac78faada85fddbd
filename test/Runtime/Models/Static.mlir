// Reversing goes wrong if the output overwrites the input.
func.func @reverse(%x: tensor<100000xf32> {graph.name = "x", graph.alias = "values"})
    -> (tensor<100000xf32> {graph.name = "y"}) {
  %0 = graph.reverse %x axes [0] : (tensor<100000xf32>) -> tensor<100000xf32> loc("flip")
  return %0 : tensor<100000xf32>
}
