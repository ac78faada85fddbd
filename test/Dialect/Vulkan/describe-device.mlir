// RUN: xla-opt %s --vulkan-describe-device | FileCheck %s --check-prefix=PLAIN
// RUN: xla-opt %s --vulkan-describe-device=device=nvidia,compute-units=132,storage-buffers=999,float16,matrix=16x8x16 \
// RUN:   | FileCheck %s
// RUN: not xla-opt %s --vulkan-describe-device=device=fp16 2>&1 | FileCheck %s --check-prefix=WORD
// RUN: not xla-opt %s --vulkan-describe-device=device=matrix=16x3x16 2>&1 | FileCheck %s --check-prefix=WORD
// RUN: not xla-opt %s --vulkan-describe-device=device=shared-bytes=9 2>&1 | FileCheck %s --check-prefix=NUMBER

// PLAIN: #spirv.vce<v1.3, [Shader, GroupNonUniform], [SPV_KHR_storage_buffer_storage_class]>
// PLAIN-SAME: vulkan.limits = {buffer_bytes = 134217728 : i64, compute_units = 32 : i64, storage_buffers = 4 : i64}

// A later word wins, and a number is cut to what is of use.
// CHECK: Int64, Float16, GroupNonUniformArithmetic, CooperativeMatrixKHR]
// CHECK-SAME: max_compute_shared_memory_size = 49152, max_compute_workgroup_invocations = 1024
// CHECK-SAME: m_size = 16, n_size = 8, k_size = 16
// CHECK-SAME: compute_units = 132 : i64, storage_buffers = 32 : i64

// WORD: the device description has '{{fp16|matrix=16x3x16}}', but may have only adreno, mali,
// NUMBER: the device description has 'shared-bytes=9', but shared-bytes must be a whole number from 16384 up
module {}
