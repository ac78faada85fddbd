// RUN: xla-opt %s --vulkan-from-graph --canonicalize | FileCheck %s --implicit-check-not=cf.assert --implicit-check-not=scf.

// CHECK-LABEL: @gather
// CHECK-SAME: vulkan.checks = {{\[\[}}"an index is outside [0, 8)"
// CHECK: %[[CHECKED:.*]] = linalg.generic {{.*}} ins(%arg1
// CHECK: vulkan.check %{{.*}}, 0
// CHECK: tensor.extract %[[CHECKED]]
// CHECK: return %{{.*}}, %arg1
func.func @gather(%x: tensor<8xf32>, %i: tensor<5xi32>) -> (tensor<5xf32>, tensor<5xi32>) {
  %0 = graph.gather %x, %i axis 0 : (tensor<8xf32>, tensor<5xi32>) -> tensor<5xf32> loc("pick")
  return %0, %i : tensor<5xf32>, tensor<5xi32>
}

// CHECK-LABEL: @assertion
// CHECK-SAME: vulkan.checks = {{\[\[}}"must hold"
// CHECK: vulkan.check
func.func @assertion(%p: tensor<i1>) {
  graph.assert %p, "must hold"
  return
}

!q = !quant.uniform<i8:f32, 0.5:3>
// CHECK-LABEL: @quantized
// CHECK-NOT: {{[if]64}}
// CHECK: arith.muli {{.*}} : i32
// CHECK-NOT: {{[if]64}}
// CHECK: arith.fptosi {{.*}} : f32 to i32
// CHECK-NOT: {{[if]64}}
// CHECK: return
func.func @quantized(%x: tensor<5x3x!q>, %w: tensor<2x3x!q>) -> tensor<5x2x!q> {
  %0 = graph.dense %x, %w : (tensor<5x3x!q>, tensor<2x3x!q>) -> tensor<5x2x!q>
  return %0 : tensor<5x2x!q>
}

// CHECK-LABEL: @scan
// CHECK-COUNT-2: "reduction"
// CHECK-NOT: "reduction"
func.func @scan(%x: tensor<1000xf32>) -> tensor<1000xf32> {
  %0 = graph.scan sum %x axis 0 : (tensor<1000xf32>) -> tensor<1000xf32>
  return %0 : tensor<1000xf32>
}

// CHECK-LABEL: @pad
// CHECK: %[[ZEROS:.*]] = linalg.fill {{.*}} -> tensor<8xf32>
// CHECK-NEXT: tensor.insert_slice %arg0 into %[[ZEROS]][1]
// CHECK-NEXT: return
func.func @pad(%x: tensor<5xf32>) -> tensor<8xf32> {
  %amounts = graph.constant dense<[[1, 2]]> : tensor<1x2xi32>
  %0 = graph.pad %x, %amounts : (tensor<5xf32>, tensor<1x2xi32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}
