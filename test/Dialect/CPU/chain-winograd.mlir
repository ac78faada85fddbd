// RUN: xla-opt %s --cpu-from-graph --canonicalize --cpu-fuse --exec-bufferize --exec-make-entry-point \
// RUN:   --cpu-chain-layers=cache-bytes=262144 | FileCheck %s --implicit-check-not=cpu.chain

// The test of the tiles comes first.
// CHECK-LABEL: @large_image
// CHECK: linalg.generic
// CHECK: cpu.chain {
// CHECK-NEXT: %[[PATCHES:.*]] = cpu.lines 1 : memref<36x1x14x14x16xf32>
// CHECK-NEXT: %[[SUMS:.*]] = cpu.lines 1 : memref<36x1x14x14x16xf32>
// CHECK-NEXT: cpu.to_winograd {{.*}}, %[[PATCHES]] {
// CHECK: cpu.gemm %[[PATCHES]], {{.*}}, %[[SUMS]] {
// CHECK: cpu.guarded_from_winograd %[[SUMS]],
func.func @large_image(%x: tensor<1x56x56x16xf32>) -> tensor<1x56x56x16xf32> {
  %w = graph.constant dense<0.1> : tensor<16x3x3x16xf32>
  %0 = graph.conv2d %x, %w same : (tensor<1x56x56x16xf32>, tensor<16x3x3x16xf32>) -> tensor<1x56x56x16xf32>
  return %0 : tensor<1x56x56x16xf32>
}

// CHECK-LABEL: @few_patches
// CHECK: cpu.to_winograd
func.func @few_patches(%x: tensor<1x56x24x16xf32>) -> tensor<1x56x24x16xf32> {
  %w = graph.constant dense<0.1> : tensor<16x3x3x16xf32>
  %0 = graph.conv2d %x, %w same : (tensor<1x56x24x16xf32>, tensor<16x3x3x16xf32>) -> tensor<1x56x24x16xf32>
  return %0 : tensor<1x56x24x16xf32>
}

// CHECK-LABEL: @weights_exceed_the_cache
// CHECK: cpu.to_winograd
func.func @weights_exceed_the_cache(%x: tensor<1x56x56x64xf32>) -> tensor<1x56x56x64xf32> {
  %w = graph.constant dense<0.1> : tensor<64x3x3x64xf32>
  %0 = graph.conv2d %x, %w same : (tensor<1x56x56x64xf32>, tensor<64x3x3x64xf32>) -> tensor<1x56x56x64xf32>
  return %0 : tensor<1x56x56x64xf32>
}
