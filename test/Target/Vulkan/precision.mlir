// RUN: xla-opt %s --lower-to-vulkan='precision=f16 device=float16,matrix=8x8x8' --mlir-print-ir-before=vulkan-choose-schedules -o /dev/null 2>&1 | FileCheck %s --check-prefix=HALF
// RUN: xla-opt %s --lower-to-vulkan --mlir-print-ir-before=vulkan-choose-schedules -o /dev/null 2>&1 | FileCheck %s --implicit-check-not=xf16

// CHECK: vulkan.kernel
// HALF: tensor<8x8xf16>
func.func @main(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %0 = graph.matmul %x, %x : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  return %0 : tensor<8x8xf32>
}
