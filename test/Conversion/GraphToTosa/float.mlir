// RUN: xla-opt %s --split-input-file --graph-to-tosa --tosa-validate --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s
// RUN: xla-opt %s --split-input-file --graph-to-tosa | mlir-opt --split-input-file --tosa-validate -o /dev/null

// CHECK-NOT: tosa.target_env
// CHECK-LABEL: @names(
// CHECK-SAME: {graph.name = "b"}
// CHECK-SAME: {graph.alias = "first", graph.name = "a"}
// CHECK-SAME: -> (tensor<2x3xf32> {graph.name = "y"})
// CHECK: %[[ROW:.*]] = tosa.reshape %arg1, {{.*}} -> tensor<1x3xf32> loc("sum")
// CHECK: %[[SUM:.*]] = tosa.add %arg0, %[[ROW]] {{.*}} loc("sum")
// CHECK: tosa.clamp %[[SUM]] {max_val = 0x7F800000 : f32, min_val = 0.000000e+00 : f32} {{.*}} loc("relu")
func.func @names(%b: tensor<2x3xf32> {graph.name = "b"},
                 %a: tensor<3xf32> {graph.name = "a", graph.alias = "first"})
    -> (tensor<2x3xf32> {graph.name = "y"}) {
  %0 = graph.add %b, %a : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32> loc("sum")
  %1 = graph.clamp %0 min 0.0 : tensor<2x3xf32> loc("relu")
  return %1 : tensor<2x3xf32>
}

// -----

// The row and the column that no window reaches are cut off.
// CHECK-LABEL: @windows(
// CHECK: tosa.slice {{.*}} -> tensor<1x7x7x2xf32>
// CHECK: tosa.conv2d {{.*}} pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>
// CHECK: %[[W:.*]] = "tosa.const"{{.*}} -> tensor<3x3x2x2xf32>
// CHECK: tosa.depthwise_conv2d %arg0, %[[W]], {{.*}} pad = array<i64: 0, 1, 0, 1>
func.func @windows(%x: tensor<1x8x8x2xf32>) -> (tensor<1x3x3x1xf32>, tensor<1x4x4x4xf32>) {
  %w = graph.constant dense<0.5> : tensor<1x3x3x2xf32>
  %0 = graph.conv2d %x, %w valid strides [2, 2]
      : (tensor<1x8x8x2xf32>, tensor<1x3x3x2xf32>) -> tensor<1x3x3x1xf32>
  %v = graph.constant dense<0.25> : tensor<1x3x3x4xf32>
  %1 = graph.depthwise_conv2d %x, %v same strides [2, 2]
      : (tensor<1x8x8x2xf32>, tensor<1x3x3x4xf32>) -> tensor<1x4x4x4xf32>
  return %0, %1 : tensor<1x3x3x1xf32>, tensor<1x4x4x4xf32>
}

// -----

// Only where tosa.resize can't give the same pixels are they gathered.
// CHECK-LABEL: @resize(
// CHECK: tosa.resize {{.*}} {mode = NEAREST_NEIGHBOR} {{.*}} -> tensor<1x80x80x1xf32>
// CHECK-NOT: tosa.resize
// CHECK: tosa.gather
func.func @resize(%x: tensor<1x40x40x1xf32>) -> (tensor<1x80x80x1xf32>, tensor<1x2x2x1xf32>) {
  %large = graph.constant dense<80> : tensor<2xi32>
  %0 = graph.resize nearest %x, %large : (tensor<1x40x40x1xf32>, tensor<2xi32>) -> tensor<1x80x80x1xf32>
  %small = graph.constant dense<2> : tensor<2xi32>
  %1 = graph.resize nearest %x, %small : (tensor<1x40x40x1xf32>, tensor<2xi32>) -> tensor<1x2x2x1xf32>
  return %0, %1 : tensor<1x80x80x1xf32>, tensor<1x2x2x1xf32>
}

// -----

// CHECK: specification_version = "1.1.draft", level = "8k", profiles = [{{.*}}], extensions = [int64]
// CHECK-LABEL: @wide(
func.func @wide(%x: tensor<4xf32>) -> tensor<i64> {
  %0 = graph.arg_max %x axis 0 : (tensor<4xf32>) -> tensor<i64>
  return %0 : tensor<i64>
}

// -----

// CHECK: level = none
// CHECK-LABEL: @high_rank(
func.func @high_rank(%x: tensor<1x1x1x1x1x1x2xf32>) -> tensor<1x1x1x1x1x1x2xf32> {
  %0 = graph.exp %x : tensor<1x1x1x1x1x1x2xf32>
  return %0 : tensor<1x1x1x1x1x1x2xf32>
}
