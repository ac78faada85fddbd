// RUN: xla-opt %s --graph-to-linalg | FileCheck %s --implicit-check-not=graph. --implicit-check-not=cf.assert

// CHECK-LABEL: @storage_types(%arg0: tensor<4xi8>) -> tensor<4xi8>
// CHECK: arith.cmpi ult
func.func @storage_types(%x: tensor<4xui8>) -> tensor<4xi1> {
  %0 = graph.compare lt %x, %x : (tensor<4xui8>, tensor<4xui8>) -> tensor<4xi1>
  return %0 : tensor<4xi1>
}

// The reference must not depend on the folders.
// CHECK-LABEL: @nothing_is_folded
// CHECK: arith.negf
func.func @nothing_is_folded() -> tensor<2xf32> {
  %0 = graph.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %1 = graph.neg %0 : tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: @dynamic_sizes_are_checked
// CHECK: cf.assert %{{.*}}, "the inner dimensions must match"
// CHECK: iterator_types = ["parallel", "parallel", "reduction"]
func.func @dynamic_sizes_are_checked(%a: tensor<2x?xf32>, %b: tensor<?x3xf32>) -> tensor<2x3xf32> {
  %0 = graph.matmul %a, %b : (tensor<2x?xf32>, tensor<?x3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: @only_unknown_indices_are_checked
// CHECK: cf.assert %{{.*}}, "an index is outside [0, 5)"
func.func @only_unknown_indices_are_checked(%x: tensor<5xf32>, %i: tensor<2xi32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %known = graph.constant dense<[4, 0]> : tensor<2xi32>
  %0 = graph.gather %x, %known axis 0 : (tensor<5xf32>, tensor<2xi32>) -> tensor<2xf32>
  %1 = graph.gather %x, %i axis 0 : (tensor<5xf32>, tensor<2xi32>) -> tensor<2xf32>
  return %0, %1 : tensor<2xf32>, tensor<2xf32>
}

// CHECK-LABEL: @loop
// CHECK: %[[FIRST:.*]] = tensor.cast %arg1 : tensor<2xf32> to tensor<?xf32>
// CHECK: scf.while (%[[CARRY:.*]] = %[[FIRST]])
// CHECK: scf.condition(%{{.*}}) %[[CARRY]]
// CHECK: cf.assert %{{.*}}, "in the body"
func.func @loop(%p: tensor<i1>, %x: tensor<2xf32>) -> tensor<?xf32> {
  %0 = graph.while(%x) : (tensor<2xf32>) -> tensor<?xf32> {
  ^bb0(%a: tensor<?xf32>):
    graph.yield %p : tensor<i1>
  } do {
  ^bb0(%a: tensor<?xf32>):
    graph.assert %p, "in the body"
    graph.yield %a : tensor<?xf32>
  }
  return %0 : tensor<?xf32>
}
