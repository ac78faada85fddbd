// Returns table[i] + i, all on the GPU.
func.func @main(%i: tensor<4xi32> {graph.name = "i"}) -> (tensor<4xi32> {graph.name = "y"}) {
  %table = graph.constant dense<[70, 50, 30, 10, 90]> : tensor<5xi32>
  %0 = graph.gather %table, %i axis 0 : (tensor<5xi32>, tensor<4xi32>) -> tensor<4xi32> loc("pick")
  %1 = graph.add %0, %i : tensor<4xi32> loc("y")
  return %1 : tensor<4xi32>
}
