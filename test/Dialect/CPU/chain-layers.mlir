// RUN: xla-opt %s --cpu-from-graph --canonicalize --cpu-fuse --exec-bufferize --exec-make-entry-point \
// RUN:   --exec-update-in-place --cpu-chain-layers=cache-bytes=32768 \
// RUN:   | FileCheck %s --implicit-check-not=cpu.chain
// RUN: xla-opt %s --cpu-from-graph --canonicalize --cpu-fuse --exec-bufferize --exec-make-entry-point \
// RUN:   --cpu-chain-layers=cache-bytes=32768 --cpu-outline-kernels | FileCheck %s --check-prefix=PARTS

!narrow = tensor<1x32x32x4xf32>
!wide = tensor<1x32x32x16xf32>

// CHECK-LABEL: @bottleneck
// CHECK: cpu.chain {
// CHECK-NEXT: %[[EXPANDED:.*]] = cpu.lines 3 : memref<1x32x32x16xf32>
// CHECK-NEXT: %[[FILTERED:.*]] = cpu.lines 1 : memref<1x32x32x16xf32>
// CHECK-NEXT: cpu.gemm {{.*}}, %[[EXPANDED]] {
// CHECK: cpu.depthwise %[[EXPANDED]], {{.*}}, %[[FILTERED]] {
// CHECK: cpu.gemm %[[FILTERED]],
// Each part repeats two rows of the first layer, which is 1/68 of the work.
// PARTS-LABEL: @bottleneck
// PARTS: exec.dispatch "chain" {{.*}} {maxParts = 4 : i64}
func.func @bottleneck(%x: !narrow) -> !narrow {
  %e = graph.constant dense<1.0> : tensor<16x1x1x4xf32>
  %d = graph.constant dense<1.0> : tensor<1x3x3x16xf32>
  %p = graph.constant dense<1.0> : tensor<4x1x1x16xf32>
  %0 = graph.conv2d %x, %e same : (!narrow, tensor<16x1x1x4xf32>) -> !wide
  %1 = graph.depthwise_conv2d %0, %d same : (!wide, tensor<1x3x3x16xf32>) -> !wide
  %2 = graph.conv2d %1, %p same : (!wide, tensor<4x1x1x16xf32>) -> !narrow
  %3 = graph.add %2, %x : !narrow
  return %3 : !narrow
}

// CHECK-LABEL: @image_has_another_user
func.func @image_has_another_user(%x: !wide) -> (!wide, !wide) {
  %d = graph.constant dense<1.0> : tensor<1x3x3x16xf32>
  %0 = graph.depthwise_conv2d %x, %d same : (!wide, tensor<1x3x3x16xf32>) -> !wide
  %1 = graph.depthwise_conv2d %0, %d same : (!wide, tensor<1x3x3x16xf32>) -> !wide
  return %0, %1 : !wide, !wide
}

// CHECK-LABEL: @image_is_small
func.func @image_is_small(%x: tensor<1x16x16x1xf32>) -> tensor<1x16x16x1xf32> {
  %w = graph.constant dense<1.0> : tensor<1x1x1x1xf32>
  %0 = graph.conv2d %x, %w same : (tensor<1x16x16x1xf32>, tensor<1x1x1x1xf32>) -> tensor<1x16x16x1xf32>
  %1 = graph.conv2d %0, %w same : (tensor<1x16x16x1xf32>, tensor<1x1x1x1xf32>) -> tensor<1x16x16x1xf32>
  return %1 : tensor<1x16x16x1xf32>
}

// CHECK-LABEL: @weights_exceed_the_cache
func.func @weights_exceed_the_cache(%x: tensor<1x32x32x80xf32>) -> tensor<1x32x32x80xf32> {
  %w = graph.constant dense<1.0> : tensor<80x1x1x80xf32>
  %0 = graph.conv2d %x, %w same : (tensor<1x32x32x80xf32>, tensor<80x1x1x80xf32>) -> tensor<1x32x32x80xf32>
  %1 = graph.conv2d %0, %w same : (tensor<1x32x32x80xf32>, tensor<80x1x1x80xf32>) -> tensor<1x32x32x80xf32>
  return %1 : tensor<1x32x32x80xf32>
}

// The write in between may reuse the buffer that the first layer reads.
// CHECK-LABEL: @input_is_overwritten
func.func @input_is_overwritten(%x: !wide, %part: tensor<1x1x32x16xf32>) -> (!wide, !wide) {
  %d = graph.constant dense<1.0> : tensor<1x3x3x16xf32>
  %own = graph.neg %x : !wide
  %0 = graph.depthwise_conv2d %own, %d same : (!wide, tensor<1x3x3x16xf32>) -> !wide
  %changed = tensor.insert_slice %part into %own[0, 0, 0, 0] [1, 1, 32, 16] [1, 1, 1, 1]
      : tensor<1x1x32x16xf32> into !wide
  %1 = graph.depthwise_conv2d %0, %d same : (!wide, tensor<1x3x3x16xf32>) -> !wide
  return %changed, %1 : !wide, !wide
}

graph.variable @frames : !wide

// CHECK-LABEL: @input_is_a_variable
// CHECK: %[[FRAMES:.*]] = exec.state
// CHECK: cpu.chain {
// CHECK: cpu.depthwise %[[FRAMES]],
func.func @input_is_a_variable() -> !wide {
  %d = graph.constant dense<1.0> : tensor<1x3x3x16xf32>
  %x = graph.read @frames : !wide
  %0 = graph.depthwise_conv2d %x, %d same : (!wide, tensor<1x3x3x16xf32>) -> !wide
  %1 = graph.depthwise_conv2d %0, %d same : (!wide, tensor<1x3x3x16xf32>) -> !wide
  return %1 : !wide
}
