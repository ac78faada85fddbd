// Returns x reversed, then x.
func.func @grow(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = graph.reverse %x axes [0] : (tensor<?xf32>) -> tensor<?xf32>
  %1 = graph.concat %0, %x axis 0 : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %1 : tensor<?xf32>
}

// Fails on an index out of range, when it has already allocated.
func.func @lookup(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = graph.cast %x : tensor<?xf32> to tensor<?xi32>
  %1 = graph.gather %x, %0 axis 0 : (tensor<?xf32>, tensor<?xi32>) -> tensor<?xf32> loc("pick")
  return %1 : tensor<?xf32>
}

// Never ends if x holds a positive value.
func.func @spin(%x: tensor<?xf32> loc("loop")) -> tensor<?xf32> {
  %zero = graph.constant dense<0.0> : tensor<f32>
  %0 = graph.while(%x) : (tensor<?xf32>) -> tensor<?xf32> {
  ^bb0(%a: tensor<?xf32> loc("loop")):
    %1 = graph.reduce max %a axes [0] : (tensor<?xf32>) -> tensor<f32> loc("loop")
    %2 = graph.compare gt %1, %zero : (tensor<f32>, tensor<f32>) -> tensor<i1>
    graph.yield %2 : tensor<i1> loc("loop")
  } do {
  ^bb0(%a: tensor<?xf32> loc("loop")):
    %1 = graph.abs %a : tensor<?xf32> loc("loop")
    graph.yield %1 : tensor<?xf32> loc("loop")
  } loc("loop")
  return %0 : tensor<?xf32>
}
