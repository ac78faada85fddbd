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
