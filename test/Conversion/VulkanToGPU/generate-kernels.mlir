// DEFINE: %{device} =
// DEFINE: %{generate} = xla-opt %s --split-input-file --vulkan-from-graph --vulkan-pack-weights \
// DEFINE:   --vulkan-form-kernels --vulkan-describe-device=device=%{device} --vulkan-choose-schedules \
// DEFINE:   --exec-plan-arena --vulkan-generate-kernels
// RUN: %{generate} | FileCheck %s --check-prefixes=CHECK,PHONE
// REDEFINE: %{device} = storage-buffers=8,discrete
// RUN: %{generate} | FileCheck %s --check-prefixes=CHECK,DISCRETE

// Equal kernels share their code, which moves four floats at a time.
// CHECK-LABEL: @vectors
// CHECK-COUNT-2: vulkan.dispatch "elementwise" @elementwise_0 [
// CHECK: module @elementwise_0
// CHECK-SAME: vulkan.read_only = array<i64: 0>
// CHECK: memref.load {{.*}} : memref<?xvector<4xi32>>
// CHECK-NOT: memref.load
// CHECK: memref.store {{.*}} : memref<?xvector<4xi32>>
// CHECK-NOT: memref.store
func.func @vectors(%x: tensor<262144xf32>, %y: tensor<262144xf32>) -> (tensor<262144xf32>, tensor<262144xf32>) {
  %0 = graph.neg %x : tensor<262144xf32>
  %1 = graph.neg %y : tensor<262144xf32>
  return %0, %1 : tensor<262144xf32>, tensor<262144xf32>
}

// -----

// CHECK-LABEL: @four_bytes_a_store
// CHECK-COUNT-3: arith.ori
// CHECK: memref.store {{.*}} : memref<?xi32>
// CHECK-NOT: memref.{{store|atomic}}
func.func @four_bytes_a_store(%x: tensor<3x7xi8>) -> tensor<3x7xi8> {
  %0 = graph.neg %x : tensor<3x7xi8>
  return %0 : tensor<3x7xi8>
}

// -----

// CHECK-LABEL: @gather_stays_inside
// CHECK: %[[LAST:.*]] = arith.constant 6 : index
// CHECK: %[[AT:.*]] = arith.minui %{{.*}}, %[[LAST]]
// CHECK: memref.load %{{.*}}[%[[AT]]]
// CHECK: memref.atomic_rmw minu
func.func @gather_stays_inside(%x: tensor<7xf32>, %i: tensor<64xi32>) -> tensor<64xf32> {
  %0 = graph.gather %x, %i axis 0 : (tensor<7xf32>, tensor<64xi32>) -> tensor<64xf32>
  return %0 : tensor<64xf32>
}

// -----

// CHECK-LABEL: @many_operands
// PHONE: bindings [0, 0, 1, 2, 3] written_from 4
// DISCRETE: bindings [0, 1, 2, 3, 4] written_from 4
func.func @many_operands(%a: tensor<8xf32>, %b: tensor<8xf32>, %c: tensor<8xf32>, %d: tensor<8xf32>) -> tensor<32xf32> {
  %0 = graph.concat %a, %b, %c, %d axis 0 : (tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>) -> tensor<32xf32>
  return %0 : tensor<32xf32>
}

// -----

// The padding is not stored: a load is confined to the image, and a zero is
// selected in its place.
// CHECK-LABEL: @convolution
// CHECK: vulkan.dispatch "gemm"
// CHECK-NOT: vulkan.dispatch
// CHECK: arith.cmpi ult
// CHECK: arith.minui
// CHECK: memref.load {{.*}} : memref<?xvector<4xi32>>
// CHECK: arith.select
// CHECK: arith.mulf
func.func @convolution(%x: tensor<1x16x16x8xf32>, %w: tensor<16x3x3x8xf32>) -> tensor<1x16x16x16xf32> {
  %0 = graph.conv2d %x, %w same : (tensor<1x16x16x8xf32>, tensor<16x3x3x8xf32>) -> tensor<1x16x16x16xf32>
  return %0 : tensor<1x16x16x16xf32>
}

// -----

// A reshape costs nothing: the loads stay vectors.
// CHECK-LABEL: @reshaped_rows
// CHECK: gpu.func
// CHECK: memref.load {{.*}} : memref<?xvector<4xi32>>
// CHECK-NOT: memref.load {{.*}} : memref<?xi32>
func.func @reshaped_rows(%x: tensor<4096x2x32xf32>, %bias: tensor<256xf32>) -> tensor<1024x256xf32> {
  %shape = graph.constant dense<[1024, 256]> : tensor<2xi32>
  %0 = graph.reshape %x, %shape : (tensor<4096x2x32xf32>, tensor<2xi32>) -> tensor<1024x256xf32>
  %1 = graph.add %0, %bias : (tensor<1024x256xf32>, tensor<256xf32>) -> tensor<1024x256xf32>
  return %1 : tensor<1024x256xf32>
}

// -----

// A 64-bit element is two words.
// CHECK-LABEL: @two_words
// CHECK: memref.load {{.*}} : memref<?xvector<2xi32>>
// CHECK: arith.shli {{.*}} : i64
// CHECK: memref.store {{.*}} : memref<?xvector<2xi32>>
// CHECK-NOT: memref.store
func.func @two_words(%x: tensor<5xi64>) -> tensor<5xi64> {
  %0 = graph.neg %x : tensor<5xi64>
  return %0 : tensor<5xi64>
}
