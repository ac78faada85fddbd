// If the keys in tuning.json must change, so must those in the files of all users.

// DEFINE: %{form} = xla-opt %s --vulkan-from-graph --vulkan-pack-weights --vulkan-form-kernels
// DEFINE: %{apply} = --vulkan-apply-tuning=tuning=%S/Inputs/tuning.json
// RUN: %{form} %{apply} 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=LINE <%t

// A schedule that is already there stays.
// RUN: %{form} --vulkan-choose-schedules -o %t.default
// RUN: %{form} --vulkan-choose-schedules %{apply} | diff - %t.default
// RUN: %{form} %{apply} --vulkan-choose-schedules | not diff - %t.default

// RUN: not %{form} --vulkan-apply-tuning=tuning=%t.absent 2>&1 | FileCheck %s --check-prefix=ABSENT
// RUN: not %{form} --vulkan-apply-tuning=tuning=%s 2>&1 | FileCheck %s --check-prefix=OTHER

// LINE: warning: 1 of 3 distinct kernels are tuned; the file lacks 1; its schedules for 1 are for another
// ABSENT: error: {{.*}}absent' can't be
// OTHER: error: {{.*}}apply-tuning.mlir' is not a tuning file

// CHECK-LABEL: @tuned
// CHECK: vulkan.kernel{{.*}} {schedule = [[TUNED:#vulkan.schedule<columns = 1024, block_width = 64>]]}
func.func @tuned(%x: tensor<1024xf32>) -> tensor<1024xf32> {
  %c = graph.constant dense<2.0> : tensor<f32>
  %0 = graph.mul %x, %c : (tensor<1024xf32>, tensor<f32>) -> tensor<1024xf32> loc("a")
  return %0 : tensor<1024xf32>
}

// CHECK-LABEL: @other_name_and_constant
// CHECK: vulkan.kernel{{.*}} {schedule = [[TUNED]]}
func.func @other_name_and_constant(%x: tensor<1024xf32>) -> tensor<1024xf32> {
  %c = graph.constant dense<3.0> : tensor<f32>
  %0 = graph.mul %x, %c : (tensor<1024xf32>, tensor<f32>) -> tensor<1024xf32> loc("b")
  return %0 : tensor<1024xf32>
}

// CHECK-LABEL: @other_size
// CHECK-NOT: schedule
func.func @other_size(%x: tensor<512xf32>) -> tensor<512xf32> {
  %c = graph.constant dense<2.0> : tensor<f32>
  %0 = graph.mul %x, %c : (tensor<512xf32>, tensor<f32>) -> tensor<512xf32>
  return %0 : tensor<512xf32>
}

// The file has a schedule for it that would leave most elements out.
// CHECK-LABEL: @unfit
// CHECK-NOT: schedule
func.func @unfit(%x: tensor<1024xf32>) -> tensor<1024xf32> {
  %0 = graph.neg %x : tensor<1024xf32>
  return %0 : tensor<1024xf32>
}
