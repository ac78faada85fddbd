// RUN: not xla-opt %s --graph-to-linalg 2>&1 | FileCheck %s

// CHECK: error: no code can be generated for these ops
// CHECK-NEXT: constant whose data was elided: 1 node, 'weights'
// CHECK-NEXT: exp on bfloat16: 2 nodes, such as 'first'
// CHECK-NOT: reverse
func.func @main() -> tensor<2xbf16> {
  %0 = graph.constant dense_resource<__elided__> : tensor<2xbf16> loc("weights")
  %1 = graph.exp %0 : tensor<2xbf16> loc("first")
  %2 = graph.exp %1 : tensor<2xbf16> loc("second")
  %3 = graph.reverse %2 axes [0] : (tensor<2xbf16>) -> tensor<2xbf16>
  return %3 : tensor<2xbf16>
}
