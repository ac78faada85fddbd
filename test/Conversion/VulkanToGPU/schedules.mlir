// RUN: xla-opt %s --split-input-file --vulkan-generate-kernels | FileCheck %s

// Equal kernels share their code only if their schedules are equal too.
// CHECK-LABEL: @width
// CHECK: vulkan.dispatch "elementwise" @elementwise_0 [32, 1]
// CHECK: vulkan.dispatch "elementwise" @elementwise_1 [2, 1]
// CHECK: module @elementwise_0
// CHECK: workgroup_size = [32, 1, 1]
// CHECK: memref.store {{.*}} : memref<?xi32>
// CHECK-NOT: memref.store
// CHECK: module @elementwise_1
// CHECK: workgroup_size = [64, 1, 1]
// CHECK-COUNT-2: memref.store {{.*}} : memref<?xvector<4xi32>>
// CHECK-NOT: memref.store
!bytes = memref<4096xi8>
func.func @width() {
  %x = vulkan.buffer input 0 : !bytes
  %y = vulkan.buffer output 4096 : !bytes
  vulkan.kernel(%x) -> %y {schedule = #vulkan.schedule<columns = 1024, block_width = 32>} : (!bytes) -> !bytes {
  ^bb0(%all: tensor<1024xf32>):
    vulkan.yield %all : tensor<1024xf32>
  }
  vulkan.kernel(%x) -> %y {schedule = #vulkan.schedule<columns = 1024, width = 8, block_width = 64>}
      : (!bytes) -> !bytes {
  ^bb0(%all: tensor<1024xf32>):
    vulkan.yield %all : tensor<1024xf32>
  }
  return
}

// -----

// One product, three ways.
// CHECK-LABEL: @product
// CHECK: vulkan.dispatch "gemm" @gemm_0 [2, 1]
// CHECK: vulkan.dispatch "gemm" @gemm_1 [16, 1]
// CHECK: vulkan.dispatch "gemm" @gemm_2 [4, 1]

// A thread has 2 by 4 sums. Four steps load two vectors of one operand, and four
// of the other.
// CHECK-LABEL: module @gemm_0
// CHECK-NOT: {{memref.alloc|gpu.barrier}}
// CHECK: %{{.*}}:8 = scf.for
// CHECK-COUNT-6: memref.load {{.*}} : memref<?xvector<4xi32>>
// CHECK-NOT: memref.load
// CHECK-COUNT-2: memref.store
// CHECK-NOT: {{memref.store|gpu.barrier}}

// Four threads share 4 sums. Each publishes its own, and the first adds them up.
// CHECK-LABEL: module @gemm_1
// CHECK: %[[SHARED:.*]] = memref.alloc() : memref<16xvector<4xi32>, 3>
// CHECK: %{{.*}}:4 = scf.for
// CHECK: memref.store %{{.*}}, %[[SHARED]]
// CHECK-NEXT: gpu.barrier
// CHECK: scf.if
// CHECK-COUNT-4: memref.load %[[SHARED]]
// CHECK-NOT: gpu.barrier

// A workgroup copies 8 steps of 8 rows and of 8 columns, and multiplies only those.
// Before it does, it begins to load the next ones.
// CHECK-LABEL: module @gemm_2
// CHECK: %[[PANELS:.*]] = memref.alloc() : memref<40xvector<4xi32>, 3>
// CHECK-COUNT-2: memref.load {{.*}} : memref<?xvector<4xi32>>
// CHECK-COUNT-2: memref.store %{{.*}}, %[[PANELS]]
// CHECK-NEXT: gpu.barrier
// CHECK: scf.for
// CHECK-COUNT-2: memref.load {{.*}} : memref<?xvector<4xi32>>
// CHECK-NOT: memref.load {{.*}} : memref<?x
// CHECK: arith.mulf
// CHECK-NOT: memref.load {{.*}} : memref<?x
// CHECK: gpu.barrier
// CHECK-COUNT-2: memref.store %{{.*}}, %[[PANELS]]
// CHECK-NEXT: gpu.barrier
// CHECK-NEXT: scf.yield
#product = {
  indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
  iterator_types = ["parallel", "parallel", "reduction"]}
#tiled = #vulkan.schedule<rows = 16, columns = 16, height = 2, width = 4, block_height = 4, block_width = 4, steps = 4>
#split = #vulkan.schedule<rows = 16, columns = 16, width = 4, block_width = 4, splits = 4, steps = 4>
#staged = #vulkan.schedule<rows = 16, columns = 16, width = 4, block_height = 8, block_width = 2, steps = 8, staged = true>
!bytes = memref<4096xi8>
!lhs = tensor<16x64xf32>
!rhs = tensor<64x16xf32>
!result = tensor<16x16xf32>
func.func @product() {
  %x = vulkan.buffer input 0 : !bytes
  %y = vulkan.buffer output 4096 : !bytes
  vulkan.kernel(%x, %x) -> %y {schedule = #tiled} : (!bytes, !bytes) -> !bytes {
  ^bb0(%lhs: !lhs, %rhs: !rhs):
    %zeros = arith.constant dense<0.0> : !result
    %0 = linalg.generic #product ins(%lhs, %rhs : !lhs, !rhs) outs(%zeros : !result) {
    ^bb0(%a: f32, %b: f32, %sum: f32):
      %1 = arith.mulf %a, %b : f32
      %2 = arith.addf %sum, %1 : f32
      linalg.yield %2 : f32
    } -> !result
    vulkan.yield %0 : !result
  }
  vulkan.kernel(%x, %x) -> %y {schedule = #split} : (!bytes, !bytes) -> !bytes {
  ^bb0(%lhs: !lhs, %rhs: !rhs):
    %zeros = arith.constant dense<0.0> : !result
    %0 = linalg.generic #product ins(%lhs, %rhs : !lhs, !rhs) outs(%zeros : !result) {
    ^bb0(%a: f32, %b: f32, %sum: f32):
      %1 = arith.mulf %a, %b : f32
      %2 = arith.addf %sum, %1 : f32
      linalg.yield %2 : f32
    } -> !result
    vulkan.yield %0 : !result
  }
  vulkan.kernel(%x, %x) -> %y {schedule = #staged} : (!bytes, !bytes) -> !bytes {
  ^bb0(%lhs: !lhs, %rhs: !rhs):
    %zeros = arith.constant dense<0.0> : !result
    %0 = linalg.generic #product ins(%lhs, %rhs : !lhs, !rhs) outs(%zeros : !result) {
    ^bb0(%a: f32, %b: f32, %sum: f32):
      %1 = arith.mulf %a, %b : f32
      %2 = arith.addf %sum, %1 : f32
      linalg.yield %2 : f32
    } -> !result
    vulkan.yield %0 : !result
  }
  return
}

// -----

// Two pixels side by side share their windows' columns: 12 loads of the image,
// and 9 of the weights.
// CHECK-LABEL: @depthwise
// CHECK: vulkan.dispatch "depthwise"
// CHECK-NOT: scf.for
// CHECK-COUNT-21: memref.load {{.*}} : memref<?xvector<4xi32>>
// CHECK-NOT: {{memref.load|scf.for}}
#window = {
  indexing_maps = [affine_map<(y, x, c, i, j) -> (y + i, x + j, c)>, affine_map<(y, x, c, i, j) -> (i, j, c)>,
                   affine_map<(y, x, c, i, j) -> (y, x, c)>],
  iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction"]}
#pairs = #vulkan.schedule<rows = 4, columns = 8, height = 2, width = 4, block_height = 2, block_width = 2, steps = 9>
!bytes = memref<4096xi8>
func.func @depthwise() {
  %x = vulkan.buffer input 0 : !bytes
  %y = vulkan.buffer output 4096 : !bytes
  vulkan.kernel(%x, %x) -> %y {schedule = #pairs} : (!bytes, !bytes) -> !bytes {
  ^bb0(%image: tensor<4x4x8xf32>, %taps: tensor<3x3x8xf32>):
    %zeros = arith.constant dense<0.0> : tensor<2x2x8xf32>
    %0 = linalg.generic #window ins(%image, %taps : tensor<4x4x8xf32>, tensor<3x3x8xf32>) outs(%zeros : tensor<2x2x8xf32>) {
    ^bb0(%a: f32, %b: f32, %sum: f32):
      %1 = arith.mulf %a, %b : f32
      %2 = arith.addf %sum, %1 : f32
      linalg.yield %2 : f32
    } -> tensor<2x2x8xf32>
    vulkan.yield %0 : tensor<2x2x8xf32>
  }
  return
}

// -----

// A workgroup's two rows go to shared memory, in two turns of 32 columns.
// CHECK-LABEL: @shared_rows
// CHECK: vulkan.dispatch "elementwise" @elementwise_0 [4, 1]
// CHECK: %[[ROWS:.*]] = memref.alloc() : memref<32xvector<4xi32>, 3>
// CHECK: scf.for %{{.*}} to %c2
// CHECK: memref.load {{.*}} : memref<?xvector<4xi32>>
// CHECK: memref.store %{{.*}}, %[[ROWS]]
// CHECK: gpu.barrier
// CHECK: memref.load %[[ROWS]]
// CHECK: memref.store {{.*}} : memref<?xvector<4xi32>>
#first = #vulkan.schedule<rows = 8, columns = 64, width = 4, block_height = 2, block_width = 8>
#last = #vulkan.schedule<rows = 8, columns = 64, height = 2, width = 4, block_width = 16>
!bytes = memref<4096xi8>
func.func @shared_rows() {
  %x = vulkan.buffer input 0 : !bytes
  %y = vulkan.buffer output 4096 : !bytes
  vulkan.kernel(%x) -> %y {schedule = #last} : (!bytes) -> !bytes {
  ^bb0(%all: tensor<8x64xf32>):
    %0 = vulkan.share %all rows 8 {schedule = #first} : tensor<8x64xf32>
    vulkan.yield %0 : tensor<8x64xf32>
  }
  return
}
