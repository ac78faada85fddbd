// RUN: xla-opt %s --split-input-file --vulkan-generate-kernels --verify-diagnostics

!bytes = memref<65536xi8>
func.func @no_schedule() {
  %x = vulkan.buffer input 0 : !bytes
  // expected-error @below {{schedule is missing or unfinished; --vulkan-choose-schedules sees to that}}
  vulkan.kernel(%x) -> %x : (!bytes) -> !bytes {
  ^bb0(%all: tensor<12xf32>):
    vulkan.yield %all : tensor<12xf32>
  }
  return
}

// -----

!bytes = memref<65536xi8>
func.func @other_size() {
  %x = vulkan.buffer input 0 : !bytes
  // expected-error @below {{schedule has batches, rows and columns that don't make up its tensor}}
  vulkan.kernel(%x) -> %x
      {schedule = #vulkan.schedule<rows = 2, columns = 4, block_width = 8>}
      : (!bytes) -> !bytes {
  ^bb0(%all: tensor<12xf32>):
    vulkan.yield %all : tensor<12xf32>
  }
  return
}

// -----

!bytes = memref<65536xi8>
func.func @rows_share_a_word() {
  %x = vulkan.buffer input 0 : !bytes
  // expected-error @below {{schedule has threads share a word of its output}}
  vulkan.kernel(%x) -> %x
      {schedule = #vulkan.schedule<rows = 2, columns = 6, width = 4, block_width = 4>}
      : (!bytes) -> !bytes {
  ^bb0(%all: tensor<12xi8>):
    vulkan.yield %all : tensor<12xi8>
  }
  return
}

// -----

!bytes = memref<65536xi8>
func.func @steps_have_an_order() {
  %x = vulkan.buffer input 0 : !bytes
  // expected-error @below {{schedule has splits, which need a reduction of a static length whose terms may come in any order}}
  vulkan.kernel(%x, %x) -> %x
      {schedule = #vulkan.schedule<rows = 16, columns = 16, splits = 2, block_width = 8>}
      : (!bytes, !bytes) -> !bytes {
  ^bb0(%lhs: tensor<16x64xf32>, %rhs: tensor<64x16xf32>):
    %zeros = arith.constant dense<0.0> : tensor<16x16xf32>
    %0 = linalg.generic {
        indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
                         affine_map<(i, j, k) -> (i, j)>],
        iterator_types = ["parallel", "parallel", "reduction"]}
        ins(%lhs, %rhs : tensor<16x64xf32>, tensor<64x16xf32>) outs(%zeros : tensor<16x16xf32>) {
    ^bb0(%a: f32, %b: f32, %sum: f32):
      %1 = arith.mulf %a, %b : f32
      %2 = arith.subf %1, %sum : f32
      linalg.yield %2 : f32
    } -> tensor<16x16xf32>
    vulkan.yield %0 : tensor<16x16xf32>
  }
  return
}

// -----

!bytes = memref<65536xi8>
func.func @a_matrix_for_each_row() {
  %x = vulkan.buffer input 0 : !bytes
  // expected-error @below {{schedule is staged, which needs the rows and columns of a product of matrices}}
  vulkan.kernel(%x, %x) -> %x
      {schedule = #vulkan.schedule<rows = 16, columns = 16, width = 4, steps = 8, staged = true, block_width = 8>}
      : (!bytes, !bytes) -> !bytes {
  ^bb0(%lhs: tensor<16x64xf32>, %rhs: tensor<16x64x16xf32>):
    %zeros = arith.constant dense<0.0> : tensor<16x16xf32>
    %0 = linalg.generic {
        indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (i, k, j)>,
                         affine_map<(i, j, k) -> (i, j)>],
        iterator_types = ["parallel", "parallel", "reduction"]}
        ins(%lhs, %rhs : tensor<16x64xf32>, tensor<16x64x16xf32>) outs(%zeros : tensor<16x16xf32>) {
    ^bb0(%a: f32, %b: f32, %sum: f32):
      %1 = arith.mulf %a, %b : f32
      %2 = arith.addf %1, %sum : f32
      linalg.yield %2 : f32
    } -> tensor<16x16xf32>
    vulkan.yield %0 : tensor<16x16xf32>
  }
  return
}

// -----

!bytes = memref<65536xi8>
func.func @parts_of_different_lengths() {
  %x = vulkan.buffer input 0 : !bytes
  // expected-error @below {{has parts, which must divide a dimension that is summed over}}
  vulkan.kernel(%x, %x) -> %x
      {schedule = #vulkan.schedule<rows = 16, columns = 16, width = 4, parts = 3, block_width = 8>}
      : (!bytes, !bytes) -> !bytes {
  ^bb0(%lhs: tensor<16x64xf32>, %rhs: tensor<64x16xf32>):
    %zeros = arith.constant dense<0.0> : tensor<16x16xf32>
    %0 = linalg.generic {
        indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
                         affine_map<(i, j, k) -> (i, j)>],
        iterator_types = ["parallel", "parallel", "reduction"]}
        ins(%lhs, %rhs : tensor<16x64xf32>, tensor<64x16xf32>) outs(%zeros : tensor<16x16xf32>) {
    ^bb0(%a: f32, %b: f32, %sum: f32):
      %1 = arith.mulf %a, %b : f32
      %2 = arith.addf %1, %sum : f32
      linalg.yield %2 : f32
    } -> tensor<16x16xf32>
    vulkan.yield %0 : tensor<16x16xf32>
  }
  return
}

// -----

!bytes = memref<65536xi8>
func.func @too_much_shared_memory() {
  %x = vulkan.buffer input 0 : !bytes
  // expected-error @below {{schedule needs 32768 bytes of shared memory, but the device has only 16384}}
  vulkan.kernel(%x, %x) -> %x
      {schedule = #vulkan.schedule<rows = 16, columns = 16, height = 8, width = 8, splits = 2, block_width = 64>}
      : (!bytes, !bytes) -> !bytes {
  ^bb0(%lhs: tensor<16x64xf32>, %rhs: tensor<64x16xf32>):
    %zeros = arith.constant dense<0.0> : tensor<16x16xf32>
    %0 = linalg.generic {
        indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
                         affine_map<(i, j, k) -> (i, j)>],
        iterator_types = ["parallel", "parallel", "reduction"]}
        ins(%lhs, %rhs : tensor<16x64xf32>, tensor<64x16xf32>) outs(%zeros : tensor<16x16xf32>) {
    ^bb0(%a: f32, %b: f32, %sum: f32):
      %1 = arith.mulf %a, %b : f32
      %2 = arith.addf %1, %sum : f32
      linalg.yield %2 : f32
    } -> tensor<16x16xf32>
    vulkan.yield %0 : tensor<16x16xf32>
  }
  return
}

// -----

!bytes = memref<65536xi8>
func.func @too_many_threads() {
  %x = vulkan.buffer input 0 : !bytes
  // expected-error @below {{has 256 threads in a workgroup, but the device takes only 128}}
  vulkan.kernel(%x) -> %x {schedule = #vulkan.schedule<columns = 32, block_width = 256>} : (!bytes) -> !bytes {
  ^bb0(%all: tensor<4x8xf32>):
    vulkan.yield %all : tensor<4x8xf32>
  }
  return
}

// -----

!bytes = memref<65536xi8>
func.func @rows_cut_a_shared_row() {
  %x = vulkan.buffer input 0 : !bytes
  // expected-error @below {{batches of rows that divide the 2 rows that it shares}}
  vulkan.kernel(%x) -> %x {schedule = #vulkan.schedule<rows = 4, columns = 8>} : (!bytes) -> !bytes {
  ^bb0(%all: tensor<4x8xf32>):
    %0 = vulkan.share %all rows 2 : tensor<4x8xf32>
    vulkan.yield %0 : tensor<4x8xf32>
  }
  return
}

// -----

!bytes = memref<65536xi8>
func.func @phases_differ_in_threads() {
  %x = vulkan.buffer input 0 : !bytes
  // expected-error @below {{for a shared tensor needs the output's batches and rows}}
  vulkan.kernel(%x) -> %x {schedule = #vulkan.schedule<rows = 2, columns = 16, block_width = 8>} : (!bytes) -> !bytes {
  ^bb0(%all: tensor<4x8xf32>):
    %0 = vulkan.share %all rows 2 {schedule = #vulkan.schedule<rows = 2, columns = 16, block_width = 4>} : tensor<4x8xf32>
    vulkan.yield %0 : tensor<4x8xf32>
  }
  return
}

// -----

!bytes = memref<65536xi8>
func.func @phase_has_no_schedule() {
  %x = vulkan.buffer input 0 : !bytes
  // expected-error @below {{is missing or unfinished}}
  vulkan.kernel(%x) -> %x {schedule = #vulkan.schedule<rows = 2, columns = 16, block_width = 8>} : (!bytes) -> !bytes {
  ^bb0(%all: tensor<4x8xf32>):
    %0 = vulkan.share %all rows 2 : tensor<4x8xf32>
    vulkan.yield %0 : tensor<4x8xf32>
  }
  return
}
