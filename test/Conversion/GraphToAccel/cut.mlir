// RUN: xla-opt %s --accel-partition=target=%S/Inputs/two-partitions.json | FileCheck %s

// The sum can't join the first op, since the host comes between. The op that
// does not depend on the host can.
// CHECK-LABEL: @no_cycle
// CHECK-NEXT: %[[A:.*]]:2 = accel.partition "small"(%arg0, %arg1)
// CHECK-COUNT-2: graph.abs
// CHECK: %[[B:.*]] = graph.neg %[[A]]#0 {{.*}}rule = "ops"{{.*}}"small has no NEG layer"
// CHECK-NEXT: accel.partition "small"(%[[A]]#0, %[[B]])
// CHECK: graph.add
func.func @no_cycle(%x: tensor<4xf32>, %y: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %0 = graph.abs %x : tensor<4xf32>
  %1 = graph.neg %0 : tensor<4xf32>
  %2 = graph.add %0, %1 : tensor<4xf32>
  %3 = graph.abs %y : tensor<4xf32>
  return %2, %3 : tensor<4xf32>, tensor<4xf32>
}

// The partition with no multiply-adds goes, although it has the most ops. One of
// them is not needed until later, and joins the next.
// CHECK-LABEL: @cap
// CHECK: graph.abs %arg0 {{.*}}rule = "max_partitions", limit = "at most 2", actual = "3"
// CHECK-NEXT: graph.neg
// CHECK-NEXT: accel.partition
// CHECK: graph.add
// CHECK-NEXT: graph.dense
// CHECK: accel.partition
// CHECK-NOT: accel.partition
func.func @cap(%x: tensor<1x2xf32>, %w: tensor<2x2xf32>) -> (tensor<1x2xf32>, tensor<1x2xf32>) {
  %0 = graph.abs %x : tensor<1x2xf32>
  %twice = graph.add %x, %x : tensor<1x2xf32>
  %1 = graph.neg %0 : tensor<1x2xf32>
  %2 = graph.dense %1, %w : (tensor<1x2xf32>, tensor<2x2xf32>) -> tensor<1x2xf32>
  %3 = graph.neg %2 : tensor<1x2xf32>
  %4 = graph.dense %3, %w : (tensor<1x2xf32>, tensor<2x2xf32>) -> tensor<1x2xf32>
  return %4, %twice : tensor<1x2xf32>, tensor<1x2xf32>
}

// Only the cut shows that the second ReLU has lost its layer.
// CHECK-LABEL: @checked_again
// CHECK: accel.partition
// CHECK: graph.dense
// CHECK-NEXT: graph.clamp
// CHECK-NEXT: accel.yield
// CHECK: graph.dense {{.*}}rule = "static_shape"
// CHECK-NEXT: graph.clamp {{.*}}"RELU merges only into FULLY_CONNECTED, but follows the boundary"
func.func @checked_again(%x: tensor<1x2xf32>, %w: tensor<2x2xf32>, %v: tensor<2x?xf32>) -> tensor<1x2xf32> {
  %0 = graph.dense %x, %w : (tensor<1x2xf32>, tensor<2x2xf32>) -> tensor<1x2xf32>
  %1 = graph.clamp %0 min 0.0 : tensor<1x2xf32>
  %2 = graph.dense %1, %v : (tensor<1x2xf32>, tensor<2x?xf32>) -> tensor<1x2xf32>
  %3 = graph.clamp %2 min 0.0 : tensor<1x2xf32>
  return %3 : tensor<1x2xf32>
}

// Shape arithmetic goes, and a reshape at the edge becomes the input's shape.
// CHECK-LABEL: @shape_arithmetic
// CHECK-NOT: graph.shape
// CHECK: %[[VIEW:.*]] = graph.reshape %arg0{{.*}}rule = "boundary"
// CHECK-NEXT: accel.partition "small"(%[[VIEW]], %arg1) : (tensor<2x2xf32>, tensor<2x2xf32>)
func.func @shape_arithmetic(%x: tensor<4xf32>, %y: tensor<2x2xf32>) -> tensor<?x?xf32> {
  %0 = graph.shape %y : (tensor<2x2xf32>) -> tensor<2xi32>
  %1 = graph.reshape %x, %0 : (tensor<4xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  %2 = graph.add %1, %y : (tensor<?x?xf32>, tensor<2x2xf32>) -> tensor<?x?xf32>
  return %2 : tensor<?x?xf32>
}

// CHECK-LABEL: @custom_ops
// CHECK: accel.partition
// CHECK: graph.custom "Claimed"
// CHECK: accel.yield
// CHECK: graph.custom "Other"{{.*}}rule = "core_types", limit = "DSP", actual = "CPU or GPU"
// CHECK-NEXT: accel.partition
func.func @custom_ops(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = graph.custom "Claimed"(%x) attributes {coreTypes = ["CPU", "DSP"]} : (tensor<4xf32>) -> tensor<4xf32>
  %1 = graph.custom "Other"(%0) attributes {coreTypes = ["CPU", "GPU"]} : (tensor<4xf32>) -> tensor<4xf32>
  %2 = graph.abs %1 : tensor<4xf32>
  return %2 : tensor<4xf32>
}

graph.variable @total : tensor<4xf32>

// The second read must not rise above the write, nor its user above the branch.
// CHECK-LABEL: @effects
// CHECK: accel.partition
// CHECK: graph.write
// CHECK-NEXT: graph.read
// CHECK-NEXT: graph.if
// CHECK-NEXT: graph.abs {{.*}}rule = "control_flow"
// CHECK: accel.partition
// CHECK: graph.add
func.func @effects(%x: tensor<4xf32>, %p: tensor<i1>) -> tensor<4xf32> {
  %0 = graph.abs %x : tensor<4xf32>
  graph.write @total, %0 : tensor<4xf32>
  %1 = graph.read @total : tensor<4xf32>
  %2 = graph.if %p -> tensor<4xf32> {
    %3 = graph.abs %1 : tensor<4xf32>
    graph.yield %3 : tensor<4xf32>
  } else {
    graph.yield %x : tensor<4xf32>
  }
  %4 = graph.add %2, %2 : tensor<4xf32>
  return %4 : tensor<4xf32>
}
