// RUN: xla-opt %s --cpu-from-graph=dot=pmaddwd --canonicalize --cpu-fuse | FileCheck %s --check-prefixes=CHECK,PAIRS
// RUN: xla-opt %s --cpu-from-graph="dot=vpdpbusd vector-bytes=64 registers=32" --canonicalize --cpu-fuse \
// RUN:   | FileCheck %s --check-prefixes=CHECK,VNNI
// RUN: xla-opt %s --lower-to-cpu="dot=vpdpbusd vector-bytes=64 registers=32" | FileCheck %s --check-prefix=LLVM
// RUN: not xla-opt %s --cpu-from-graph=dot=sdot 2>&1 | FileCheck %s --check-prefix=ERROR

// ERROR: there is no instruction 'sdot' for registers of 32 bytes
// LLVM: llvm.call_intrinsic "llvm.x86.avx512.vpdpbusd.512"{{.*}}(vector<16xi32>, vector<64xi8>, vector<64xi8>)

!x = !quant.uniform<i8:f32, 0.5:-28>
!w = !quant.uniform<i8:f32, 0.25>
!legacy = !quant.uniform<u8:f32, 0.25:100>
!short = !quant.uniform<i16:f32, 0.5>

// The last step overlaps the one before. With unsigned inputs, whose zero is 100,
// the sum starts at -100 times the weights' sum.
// CHECK-LABEL: @packing
// PAIRS-DAG: dense<[1, 2, 0, 0, {{(0, )+}}3, 4, {{(0, )+}}0, 5, {{(0, )+}}0]> : tensor<48xi8>
// VNNI-DAG: dense<[-1500, 0,
// PAIRS: cpu.gemm {{.*}} : (tensor<2x5xi16>,
// VNNI: cpu.gemm {{.*}} : (tensor<2x5xi8>,
func.func @packing(%x: tensor<2x5x!x>) -> tensor<2x1x!x> {
  %w = graph.constant dense<[[1, 2, 3, 4, 5]]> : tensor<1x5xi8> as tensor<1x5x!w>
  %0 = graph.dense %x, %w : (tensor<2x5x!x>, tensor<1x5x!w>) -> tensor<2x1x!x>
  return %0 : tensor<2x1x!x>
}

// Each result is stored as the next layer reads it. The activation only moves a
// bound, and the sum is an epilogue.
// CHECK-LABEL: @between_layers
// CHECK: cpu.gemm {{.*}} -> tensor<1x4x4x8xf32>
// CHECK-COUNT-1: arith.maxnumf
// CHECK-NOT: {{arith.maxnumf|linalg.generic}}
// PAIRS: cpu.depthwise {{.*}} -> tensor<1x4x4x8xi16>
// VNNI: cpu.depthwise {{.*}} -> tensor<1x4x4x8xi8>
// CHECK-NOT: linalg.generic
// CHECK: cpu.gemm {{.*}}, %arg0, {{.*}} -> tensor<1x4x4x8xi8>
// CHECK-NOT: linalg.generic
// CHECK: return
!image = tensor<1x4x4x8x!x>
func.func @between_layers(%x: !image) -> !image {
  %w = graph.constant dense<1> : tensor<8x1x1x8xi8> as tensor<8x1x1x8x!w>
  %d = graph.constant dense<1> : tensor<1x3x3x8xi8> as tensor<1x3x3x8x!w>
  %0 = graph.conv2d %x, %w same : (!image, tensor<8x1x1x8x!w>) -> !image
  %1 = graph.clamp %0 min 0.0 : !image
  %2 = graph.depthwise_conv2d %1, %d same : (!image, tensor<1x3x3x8x!w>) -> !image
  %3 = graph.conv2d %2, %w same : (!image, tensor<8x1x1x8x!w>) -> !image
  %4 = graph.add %3, %x : !image
  return %4 : !image
}

// Less their zero point, these weights don't fit a byte.
// CHECK-LABEL: @wide_weights
// CHECK: cpu.gemm {{.*}} : (tensor<2x8xi16>, tensor<{{[0-9]+}}xi16>,
func.func @wide_weights(%x: tensor<2x8x!legacy>) -> tensor<2x8x!legacy> {
  %w = graph.constant dense<-1> : tensor<8x8xi8> as tensor<8x8x!legacy>
  %0 = graph.dense %x, %w : (tensor<2x8x!legacy>, tensor<8x8x!legacy>) -> tensor<2x8x!legacy>
  return %0 : tensor<2x8x!legacy>
}

// These keep the reference's integer arithmetic.
// CHECK-LABEL: @no_kernel
// CHECK-NOT: {{cpu\.|f32}}
// CHECK: return
func.func @no_kernel(%x: tensor<1x2x2x8x!short>, %y: !image, %v: tensor<8x1x1x8x!w>)
    -> (tensor<1x2x2x8x!short>, !image) {
  %w = graph.constant dense<1> : tensor<8x1x1x8xi8> as tensor<8x1x1x8x!w>
  %0 = graph.conv2d %x, %w same : (tensor<1x2x2x8x!short>, tensor<8x1x1x8x!w>) -> tensor<1x2x2x8x!short>
  %1 = graph.conv2d %y, %v same : (!image, tensor<8x1x1x8x!w>) -> !image
  return %0, %1 : tensor<1x2x2x8x!short>, !image
}
