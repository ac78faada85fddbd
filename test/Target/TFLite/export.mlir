// RUN: xla-translate %s --mlir-to-tflite | xla-translate --tflite-to-mlir | FileCheck %s

// CHECK: graph.variable @total : tensor<2xf32> = dense<[1.0{{.*}}, 2.0{{.*}}]>
graph.variable @total : tensor<2xf32> = dense<[1.0, 2.0]> : tensor<2xf32>

// An op with no builtin becomes a formula.
// CHECK: func.func @first(%arg0: tensor<2xf32> {graph.name = "x"}
// CHECK: graph.assert %{{.*}}, "must hold"
// CHECK: graph.sin
// CHECK: graph.cos
// CHECK: graph.write @total
func.func @first(%x: tensor<2xf32> {graph.name = "x"}, %p: tensor<i1>) -> tensor<2xf32> {
  graph.assert %p, "must hold"
  %0 = graph.tan %x : tensor<2xf32>
  graph.write @total, %0 : tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK: func.func @second()
// CHECK: graph.read @total
func.func @second() -> tensor<2xf32> {
  %0 = graph.read @total : tensor<2xf32>
  return %0 : tensor<2xf32>
}
