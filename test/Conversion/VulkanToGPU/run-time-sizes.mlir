// RUN: xla-opt %s --split-input-file --verify-diagnostics --vulkan-choose-schedules --vulkan-generate-kernels \
// RUN:   | FileCheck %s

// The first n rows of a buffer are added up. The loop ends at n, which is cut to
// the rows that there are, and each row is one vector.
// CHECK-LABEL: @filled_rows
// CHECK: %[[N:.*]] = arith.index_cast
// CHECK: %[[ROWS:.*]] = arith.minui %[[N]], %c100
// CHECK: scf.for %{{.*}} = %c0{{.*}} to %[[ROWS]] step
// CHECK-NOT: arith.{{minui|divui|remui}}
// CHECK: memref.load {{.*}} : memref<?xvector<4xi32>>
// CHECK-COUNT-4: arith.addf
// CHECK-NEXT: scf.yield
#sum_rows = {indexing_maps = [affine_map<(j, i) -> (i, j)>, affine_map<(j, i) -> (j)>],
             iterator_types = ["parallel", "reduction"]}
!bytes = memref<4096xi8>
func.func @filled_rows() {
  %x = vulkan.buffer input 0 : !bytes
  %y = vulkan.buffer output 4096 : !bytes
  vulkan.kernel(%x, %x) -> %y {schedule = #vulkan.schedule<columns = 8, width = 4, block_width = 2>}
      : (!bytes, !bytes) -> !bytes {
  ^bb0(%all: tensor<100x8xf32>, %count: tensor<i32>):
    %word = tensor.extract %count[] : tensor<i32>
    %n = arith.index_cast %word : i32 to index
    %rows = tensor.extract_slice %all[0, 0] [%n, 8] [1, 1] : tensor<100x8xf32> to tensor<?x8xf32>
    %zeros = arith.constant dense<0.0> : tensor<8xf32>
    %0 = linalg.generic #sum_rows ins(%rows : tensor<?x8xf32>) outs(%zeros : tensor<8xf32>) {
    ^bb0(%term: f32, %sum: f32):
      %1 = arith.addf %sum, %term : f32
      linalg.yield %1 : f32
    } -> tensor<8xf32>
    vulkan.yield %0 : tensor<8xf32>
  }
  return
}

// -----

// The buffer holds an h by w image, so a row's stride is 4 w. Nothing is divided
// by w, a pixel is still known to be one vector, and its load stays in the buffer.
// CHECK-LABEL: @run_time_stride
// CHECK: %[[H:.*]] = arith.minui %{{.*}}, %c64
// CHECK: %[[W:.*]] = arith.minui %{{.*}}, %c64
// CHECK-NOT: arith.{{divui|remui}}
// CHECK: scf.for %[[Y:.*]] = %c0{{.*}} to %[[H]] step
// CHECK: scf.for %[[X:.*]] = %c0{{.*}} to %[[W]] step
// CHECK-NEXT: %[[ROW:.*]] = arith.muli %[[W]], %[[Y]]
// CHECK-NEXT: %[[PIXEL:.*]] = arith.addi %[[ROW]], %[[X]]
// CHECK: %[[INSIDE:.*]] = arith.minui %[[PIXEL]], %c15
// CHECK-NEXT: memref.load %{{.*}}[%[[INSIDE]]] : memref<?xvector<4xi32>>
#sum_pixels = {indexing_maps = [affine_map<(c, y, x) -> (y, x, c)>, affine_map<(c, y, x) -> (c)>],
               iterator_types = ["parallel", "reduction", "reduction"]}
!bytes = memref<256xi8>
func.func @run_time_stride() {
  %x = vulkan.buffer input 0 : !bytes
  %y = vulkan.buffer output 256 : !bytes
  vulkan.kernel(%x, %x, %x) -> %y {schedule = #vulkan.schedule<columns = 4, width = 4>}
      : (!bytes, !bytes, !bytes) -> !bytes {
  ^bb0(%all: tensor<64xf32>, %height: tensor<i32>, %width: tensor<i32>):
    %0 = tensor.extract %height[] : tensor<i32>
    %1 = tensor.extract %width[] : tensor<i32>
    %h = arith.index_cast %0 : i32 to index
    %w = arith.index_cast %1 : i32 to index
    %any = tensor.cast %all : tensor<64xf32> to tensor<?xf32>
    %image = tensor.expand_shape %any [[0, 1, 2]] output_shape [%h, %w, 4] : tensor<?xf32> into tensor<?x?x4xf32>
    %zeros = arith.constant dense<0.0> : tensor<4xf32>
    %2 = linalg.generic #sum_pixels ins(%image : tensor<?x?x4xf32>) outs(%zeros : tensor<4xf32>) {
    ^bb0(%term: f32, %sum: f32):
      %3 = arith.addf %sum, %term : f32
      linalg.yield %3 : f32
    } -> tensor<4xf32>
    vulkan.yield %2 : tensor<4xf32>
  }
  return
}

// -----

// Where the row and the column are not known apart, they take a real division,
// which is never by 0.
// CHECK-LABEL: @run_time_division
// CHECK: %[[N:.*]] = arith.minui %{{.*}}, %c8
// CHECK: %[[BY:.*]] = arith.maxsi %[[N]], %c1
// CHECK: arith.divui %[[AT:.*]], %[[BY]]
// CHECK-NEXT: arith.remui %[[AT]], %[[BY]]
!bytes = memref<256xi8>
func.func @run_time_division() {
  %x = vulkan.buffer input 0 : !bytes
  %y = vulkan.buffer output 256 : !bytes
  vulkan.kernel(%x, %x) -> %y : (!bytes, !bytes) -> !bytes {
  ^bb0(%all: tensor<8x8xf32>, %count: tensor<i32>):
    %word = tensor.extract %count[] : tensor<i32>
    %n = arith.index_cast %word : i32 to index
    %left = tensor.extract_slice %all[0, 0] [8, %n] [1, 1] : tensor<8x8xf32> to tensor<8x?xf32>
    %flat = tensor.collapse_shape %left [[0, 1]] : tensor<8x?xf32> into tensor<?xf32>
    %first = tensor.extract_slice %flat[0] [8] [1] : tensor<?xf32> to tensor<8xf32>
    vulkan.yield %first : tensor<8xf32>
  }
  return
}

// -----

// The slice may be empty, and then its index must not wrap around.
// CHECK-LABEL: @may_be_empty
// CHECK: %[[SOME:.*]] = arith.maxsi %{{.*}}, %c1
// CHECK: %[[LAST:.*]] = arith.addi %[[SOME]], %c-1
// CHECK: arith.minui %{{.*}}, %[[LAST]]
// CHECK: memref.load
// CHECK: arith.select
!bytes = memref<256xi8>
func.func @may_be_empty() {
  %x = vulkan.buffer input 0 : !bytes
  %y = vulkan.buffer output 256 : !bytes
  vulkan.kernel(%x, %x) -> %y : (!bytes, !bytes) -> !bytes {
  ^bb0(%all: tensor<8xf32>, %count: tensor<i32>):
    %word = tensor.extract %count[] : tensor<i32>
    %n = arith.index_cast %word : i32 to index
    %first = tensor.extract_slice %all[0] [%n] [1] : tensor<8xf32> to tensor<?xf32>
    %zeros = arith.constant dense<0.0> : tensor<12xf32>
    %0 = tensor.insert_slice %first into %zeros[3] [%n] [1] : tensor<?xf32> into tensor<12xf32>
    vulkan.yield %0 : tensor<12xf32>
  }
  return
}

// -----

// The limit on a thread's trips holds for the largest size.
#sum = {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
!bytes = memref<400000xi8>
func.func @may_be_too_long() {
  %x = vulkan.buffer input 0 : !bytes
  // expected-note @below {{without --target vulkan}}
  // expected-error @below {{this has too many terms for one GPU kernel}}
  vulkan.kernel(%x, %x) -> %x : (!bytes, !bytes) -> !bytes {
  ^bb0(%all: tensor<100000xi32>, %count: tensor<i32>):
    %word = tensor.extract %count[] : tensor<i32>
    %n = arith.index_cast %word : i32 to index
    %some = tensor.extract_slice %all[0] [%n] [1] : tensor<100000xi32> to tensor<?xi32>
    %0 = linalg.generic #sum ins(%some : tensor<?xi32>) outs(%count : tensor<i32>) {
    ^bb0(%term: i32, %sum: i32):
      %1 = arith.addi %sum, %term : i32
      linalg.yield %1 : i32
    } -> tensor<i32>
    vulkan.yield %0 : tensor<i32>
  }
  return
}
