// DEFINE: %{form} = xla-opt %s --vulkan-from-graph --vulkan-form-kernels \
// DEFINE:   --vulkan-describe-device=device=nvidia,float16,matrix=16x16x16
// DEFINE: %{generate} = --vulkan-choose-schedules --exec-plan-arena --vulkan-generate-kernels
// RUN: %{form} --vulkan-halve-precision %{generate} | FileCheck %s

// They are for float16, on a device that has them.
// RUN: %{form} %{generate} | FileCheck %s --check-prefix=PLAIN
// RUN: not %{form} --vulkan-halve-precision --vulkan-choose-schedules --vulkan-describe-device=device=nvidia \
// RUN:   %{generate} 2>&1 | FileCheck %s --check-prefix=ERROR

// CHECK: module @gemm_0 {{.*}}CooperativeMatrixKHR{{.*}} vulkan.subgroup_size = 32
// CHECK: scf.for
// CHECK: gpu.subgroup_mma_load_matrix {{.*}} memref<{{[0-9]+}}xvector<4xi32>, 3>
// CHECK: gpu.subgroup_mma_compute {{.*}} -> !gpu.mma_matrix<16x16xf32, "COp">
// CHECK: gpu.barrier
// CHECK: gpu.subgroup_mma_store_matrix
// CHECK: gpu.barrier
// PLAIN-NOT: {{mma|vulkan.subgroup_size}}
// ERROR: schedule has matrices, which need factors of float16, and a block that
func.func @main(%x: tensor<1024x1024xf32>, %y: tensor<1024x1024xf32>) -> tensor<1024x1024xf32> {
  %0 = graph.matmul %x, %y : (tensor<1024x1024xf32>, tensor<1024x1024xf32>) -> tensor<1024x1024xf32>
  return %0 : tensor<1024x1024xf32>
}
