// RUN: xla-opt %s --split-input-file --vulkan-form-kernels --verify-diagnostics

func.func @kernel(%a: memref<256xi8>) {
  // expected-error @below {{needs one argument for each input}}
  vulkan.kernel(%a) -> %a : (memref<256xi8>) -> memref<256xi8> {
    %0 = tensor.empty() : tensor<f32>
    vulkan.yield %0 : tensor<f32>
  }
  return
}

// -----

func.func @dispatch(%a: memref<256xi8>) {
  // expected-error @below {{needs two counts of workgroups, and a binding for each buffer}}
  vulkan.dispatch "gemm" @gemm [1, 1](%a) bindings [0, 1] written_from 0 flops 0 : memref<256xi8>
  return
}

// -----

func.func @unknown_op(%x: tensor<2xf32>) -> tensor<4xf32> {
  // expected-error @below {{no GPU kernel can be generated for 'tensor.concat'}}
  %0 = tensor.concat dim(0) %x, %x : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

func.func @dynamic_input(%a: memref<256xi8>) {
  // expected-error @below {{needs inputs of static shape}}
  vulkan.kernel(%a) -> %a : (memref<256xi8>) -> memref<256xi8> {
  ^bb0(%x: tensor<?xf32>):
    %0 = tensor.empty() : tensor<f32>
    vulkan.yield %0 : tensor<f32>
  }
  return
}

// -----

func.func @dynamic_sums(%a: memref<256xi8>) {
  vulkan.kernel(%a) -> %a : (memref<256xi8>) -> memref<256xi8> {
  ^bb0(%x: tensor<4x4xf32>):
    %any = tensor.cast %x : tensor<4x4xf32> to tensor<?x4xf32>
    %zeros = arith.constant dense<0.0> : tensor<4xf32>
    // expected-error @below {{can have run-time sizes only in the loops that it reduces}}
    %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
                         iterator_types = ["parallel", "reduction"]}
        ins(%any : tensor<?x4xf32>) outs(%zeros : tensor<4xf32>) {
    ^bb0(%term: f32, %sofar: f32):
      linalg.yield %term : f32
    } -> tensor<4xf32>
    vulkan.yield %0 : tensor<4xf32>
  }
  return
}

// -----

func.func @dynamic_stride(%a: memref<256xi8>) {
  vulkan.kernel(%a, %a) -> %a : (memref<256xi8>, memref<256xi8>) -> memref<256xi8> {
  ^bb0(%part: tensor<2xf32>, %whole: tensor<4xf32>):
    %step = arith.constant 2 : index
    // expected-error @below {{needs static strides in a kernel}}
    %0 = tensor.insert_slice %part into %whole[0] [2] [%step] : tensor<2xf32> into tensor<4xf32>
    vulkan.yield %0 : tensor<4xf32>
  }
  return
}

// -----

// expected-error @below {{needs a batch, a row and a column}}
#empty = #vulkan.schedule<columns = 0>

// -----

// expected-error @below {{splits, steps and parts from 1 to 1024}}
#large = #vulkan.schedule<columns = 8, block_width = 2048>

// -----

// expected-error @below {{needs a tile whose steps have at most 8192 terms in all}}
#unrolled = #vulkan.schedule<columns = 8, height = 64, width = 64, steps = 4>

// -----

// expected-error @below {{can be staged only with steps and a width in fours}}
#steps = #vulkan.schedule<columns = 8, width = 4, steps = 6, staged = true>

// -----

func.func @rows_of_different_lengths(%a: memref<256xi8>) {
  vulkan.kernel(%a) -> %a : (memref<256xi8>) -> memref<256xi8> {
  ^bb0(%x: tensor<8xf32>):
    // expected-error @below {{needs rows that divide its elements}}
    %0 = vulkan.share %x rows 3 : tensor<8xf32>
    vulkan.yield %0 : tensor<8xf32>
  }
  return
}
