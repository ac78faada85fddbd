// The model of client.c and client.py. It uses each service of the runtime but the GPU.

graph.variable @total : tensor<f32> = dense<100.0> : tensor<f32>

// Returns each value twice, and 100 plus the sum of all values so far.
func.func @main(%x: tensor<?xf32> {graph.name = "x", graph.alias = "values"})
    -> (tensor<?xf32> {graph.name = "twice"}, tensor<f32> {graph.name = "total"}) {
  %twice = graph.custom "Repeat"(%x) parameters {times = 2 : i64}
      : (tensor<?xf32>) -> tensor<?xf32> loc("twice")
  %sum = graph.reduce sum %x axes [0] : (tensor<?xf32>) -> tensor<f32> loc("sum")
  %before = graph.read @total : tensor<f32>
  %total = graph.add %before, %sum : tensor<f32> loc("total")
  graph.write @total, %total : tensor<f32>
  return %twice, %total : tensor<?xf32>, tensor<f32>
}

// Returns the first `count` squares.
!list = !graph.list<tensor<i32>>
func.func @squares(%count: tensor<i32> {graph.name = "count"})
    -> (tensor<?xi32> {graph.name = "squares"}) {
  %zero = graph.constant dense<0> : tensor<i32>
  %one = graph.constant dense<1> : tensor<i32>
  %valid = graph.compare ge %count, %zero : (tensor<i32>, tensor<i32>) -> tensor<i1>
  graph.assert %valid, "count is negative" loc("guard")
  %empty = graph.list_new %zero : (tensor<i32>) -> !list
  %done:2 = graph.while(%zero, %empty) : (tensor<i32>, !list) -> (tensor<i32>, !list) {
  ^bb0(%i: tensor<i32>, %list: !list):
    %more = graph.compare lt %i, %count : (tensor<i32>, tensor<i32>) -> tensor<i1>
    graph.yield %more : tensor<i1>
  } do {
  ^bb0(%i: tensor<i32>, %list: !list):
    %square = graph.mul %i, %i : tensor<i32>
    %longer = graph.list_set %list, %i, %square {grows} : (!list, tensor<i32>, tensor<i32>) -> !list
    %next = graph.add %i, %one : tensor<i32>
    graph.yield %next, %longer : tensor<i32>, !list
  } loc("loop")
  %all = graph.iota %count : tensor<?xi32>
  %squares = graph.list_get %done#1, %all : (!list, tensor<?xi32>) -> tensor<?xi32>
  return %squares : tensor<?xi32>
}
