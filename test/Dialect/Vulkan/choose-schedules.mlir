// DEFINE: %{form} = xla-opt %s --vulkan-from-graph --vulkan-pack-weights --vulkan-form-kernels
// DEFINE: %{large} = --vulkan-describe-device=device=nvidia,compute-units=132 --vulkan-choose-schedules
// RUN: %{form} --vulkan-choose-schedules | FileCheck %s --check-prefixes=CHECK,PHONE
// RUN: %{form} %{large} | FileCheck %s --check-prefixes=CHECK,LARGE

// A schedule that is already there stays.
// RUN: %{form} --vulkan-choose-schedules %{large} | FileCheck %s --check-prefixes=CHECK,PHONE

// CHECK-LABEL: @many_elements
// CHECK: #vulkan.schedule<columns = 1048576, width = 4, block_width
func.func @many_elements(%x: tensor<4096x256xf32>) -> tensor<4096x256xf32> {
  %0 = graph.neg %x : tensor<4096x256xf32>
  return %0 : tensor<4096x256xf32>
}

// A thread writes whole words.
// CHECK-LABEL: @few_bytes
// CHECK: #vulkan.schedule<columns = 21, width = 4,
func.func @few_bytes(%x: tensor<3x7xi8>) -> tensor<3x7xi8> {
  %0 = graph.neg %x : tensor<3x7xi8>
  return %0 : tensor<3x7xi8>
}

// CHECK-LABEL: @large_product
// PHONE: #vulkan.schedule<rows = 2048, columns = 2048, height = {{4|8}}, width = {{4|8}},
// PHONE-NOT: staged
// LARGE: #vulkan.schedule<rows = 2048, columns = 2048, height = {{4|8}}, width = {{4|8}},
func.func @large_product(%x: tensor<2048x2048xf32>, %y: tensor<2048x2048xf32>) -> tensor<2048x2048xf32> {
  %0 = graph.matmul %x, %y : (tensor<2048x2048xf32>, tensor<2048x2048xf32>) -> tensor<2048x2048xf32>
  return %0 : tensor<2048x2048xf32>
}

// CHECK-LABEL: @batch_of_matrices
// CHECK: #vulkan.schedule<batches = 4, rows = 128, columns = 64,
func.func @batch_of_matrices(%x: tensor<4x128x32xf32>, %y: tensor<4x32x64xf32>) -> tensor<4x128x64xf32> {
  %0 = graph.matmul %x, %y : (tensor<4x128x32xf32>, tensor<4x32x64xf32>) -> tensor<4x128x64xf32>
  return %0 : tensor<4x128x64xf32>
}

// Too few tiles for a GPU, so threads share each sum.
// CHECK-LABEL: @long_rows
// CHECK: #vulkan.schedule<columns = 2, splits =
// CHECK-NOT: vulkan.kernel
func.func @long_rows(%x: tensor<2x4096xf32>) -> tensor<2xf32> {
  %0 = graph.reduce sum %x axes [1] : (tensor<2x4096xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// So long that workgroups share it too. A second kernel adds up, and finishes.
// CHECK-LABEL: @parts
// CHECK: vulkan.kernel(%{{.*}}) -> %[[PARTS:.*]] {schedule = #vulkan.schedule<batches = [[N:[0-9]+]], columns = 1,
// CHECK: tensor.expand_shape {{.*}} into tensor<[[N]]x
// CHECK-NOT: math.sqrt
// CHECK: vulkan.kernel(%[[PARTS]])
// CHECK: ins(%{{.*}} : tensor<[[N]]xf32>)
// CHECK: math.sqrt
func.func @parts(%x: tensor<16777216xf32>) -> tensor<f32> {
  %0 = graph.reduce sum %x axes [0] : (tensor<16777216xf32>) -> tensor<f32>
  %1 = graph.sqrt %0 : tensor<f32>
  return %1 : tensor<f32>
}

// CHECK-LABEL: @ordered_steps
// CHECK: #vulkan.schedule<columns = 1, steps = {{[0-9]+}}>
func.func @ordered_steps(%x: tensor<4096xf32>, %start: tensor<f32>) -> tensor<f32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
      ins(%x : tensor<4096xf32>) outs(%start : tensor<f32>) {
  ^bb0(%term: f32, %sofar: f32):
    %next = arith.subf %term, %sofar : f32
    linalg.yield %next : f32
  } -> tensor<f32>
  return %0 : tensor<f32>
}
