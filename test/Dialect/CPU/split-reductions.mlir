// RUN: xla-opt %s --cpu-from-graph --canonicalize --cpu-split-reductions | FileCheck %s

// The rows start from the neutral element, and the total as the whole did.
// CHECK-LABEL: @image
// CHECK: %[[START:.*]] = linalg.fill ins(%c-2147483648_i32{{.*}} : i32) {{.*}} -> tensor<30x2x8xi32>
// CHECK: %[[ROWS:.*]] = linalg.generic {{.*}} ["parallel", "parallel", "reduction", "parallel"]} ins(%arg0 : {{.*}} outs(%[[START]] :
// CHECK: %[[FIRST:.*]] = linalg.fill {{.*}} -> tensor<2x8xi32>
// CHECK-NEXT: linalg.generic {{.*}} ["reduction", "parallel", "parallel"]} ins(%[[ROWS]] : {{.*}} outs(%[[FIRST]] :
// CHECK: arith.maxsi
func.func @image(%x: tensor<2x30x40x8xi32>) -> tensor<2x8xi32> {
  %0 = graph.reduce max %x axes [1, 2] : (tensor<2x30x40x8xi32>) -> tensor<2x8xi32>
  return %0 : tensor<2x8xi32>
}

// Short rows, many images, one dimension, and a size that is not known.
// CHECK-LABEL: @left_alone
// CHECK-COUNT-4: linalg.generic
// CHECK-NOT: linalg.generic
func.func @left_alone(%a: tensor<1x30x7x8xi32>, %b: tensor<16x30x40x8xi32>, %c: tensor<1x900x8xi32>,
                      %d: tensor<1x?x40x8xi32>)
    -> (tensor<1x8xi32>, tensor<16x8xi32>, tensor<1x8xi32>, tensor<1x8xi32>) {
  %0 = graph.reduce sum %a axes [1, 2] : (tensor<1x30x7x8xi32>) -> tensor<1x8xi32>
  %1 = graph.reduce sum %b axes [1, 2] : (tensor<16x30x40x8xi32>) -> tensor<16x8xi32>
  %2 = graph.reduce sum %c axes [1] : (tensor<1x900x8xi32>) -> tensor<1x8xi32>
  %3 = graph.reduce sum %d axes [1, 2] : (tensor<1x?x40x8xi32>) -> tensor<1x8xi32>
  return %0, %1, %2, %3 : tensor<1x8xi32>, tensor<16x8xi32>, tensor<1x8xi32>, tensor<1x8xi32>
}
