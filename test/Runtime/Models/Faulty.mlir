// Returns 12 / x, in integers.
func.func @divide(%x: tensor<?xf32>) -> tensor<?xf32> {
  %twelve = graph.constant dense<12> : tensor<i32>
  %0 = graph.cast %x : tensor<?xf32> to tensor<?xi32>
  %1 = graph.div %twelve, %0 : (tensor<i32>, tensor<?xi32>) -> tensor<?xi32> loc("quotient")
  %2 = graph.cast %1 : tensor<?xi32> to tensor<?xf32>
  return %2 : tensor<?xf32>
}

// Returns [10, 20] - x.
func.func @subtract(%x: tensor<?xf32>) -> tensor<2xf32> {
  %pair = graph.constant dense<[10.0, 20.0]> : tensor<2xf32>
  %0 = graph.neg %x : tensor<?xf32>
  %1 = graph.add %0, %pair : (tensor<?xf32>, tensor<2xf32>) -> tensor<2xf32> loc("sum")
  return %1 : tensor<2xf32>
}

// Returns x[0] copies of x.
func.func @repeat(%x: tensor<1xf32>) -> tensor<?xf32> {
  %0 = graph.cast %x : tensor<1xf32> to tensor<1xi64>
  %1 = graph.tile %x, %0 : (tensor<1xf32>, tensor<1xi64>) -> tensor<?xf32> loc("copies")
  return %1 : tensor<?xf32>
}

// An outer loop of x[0] trips lists the trips of an inner one, which are x[1].
!list = !graph.list<tensor<f32>>
func.func @nest(%x: tensor<2xf32>) -> tensor<?xf32> {
  %first = graph.constant dense<0> : tensor<i32>
  %second = graph.constant dense<1> : tensor<i32>
  %zero = graph.constant dense<0.0> : tensor<f32>
  %one = graph.constant dense<1.0> : tensor<f32>
  %outer = graph.gather %x, %first axis 0 : (tensor<2xf32>, tensor<i32>) -> tensor<f32>
  %inner = graph.gather %x, %second axis 0 : (tensor<2xf32>, tensor<i32>) -> tensor<f32>
  %empty = graph.list_new %first : (tensor<i32>) -> !list loc("list")
  %done:2 = graph.while(%zero, %empty) : (tensor<f32>, !list) -> (tensor<f32>, !list) {
  ^bb0(%i: tensor<f32> loc("outer"), %list: !list):
    %more = graph.compare lt %i, %outer : (tensor<f32>, tensor<f32>) -> tensor<i1> loc("outer")
    graph.yield %more : tensor<i1> loc("outer")
  } do {
  ^bb0(%i: tensor<f32> loc("outer"), %list: !list):
    %trips = graph.while(%zero) : (tensor<f32>) -> tensor<f32> {
    ^bb0(%j: tensor<f32> loc("inner")):
      %more = graph.compare lt %j, %inner : (tensor<f32>, tensor<f32>) -> tensor<i1> loc("inner")
      graph.yield %more : tensor<i1> loc("inner")
    } do {
    ^bb0(%j: tensor<f32> loc("inner")):
      %next = graph.add %j, %one : tensor<f32> loc("inner")
      graph.yield %next : tensor<f32> loc("inner")
    } loc("inner")
    %end = graph.list_size %list : (!list) -> tensor<i32>
    %longer = graph.list_set %list, %end, %trips {grows}
        : (!list, tensor<i32>, tensor<f32>) -> !list loc("append")
    %next = graph.add %i, %one : tensor<f32> loc("outer")
    graph.yield %next, %longer : tensor<f32>, !list loc("outer")
  } loc("outer")
  %size = graph.list_size %done#1 : (!list) -> tensor<i32>
  %all = graph.iota %size : tensor<?xi32> loc("positions")
  %0 = graph.list_get %done#1, %all : (!list, tensor<?xi32>) -> tensor<?xf32> loc("stack")
  return %0 : tensor<?xf32>
}
