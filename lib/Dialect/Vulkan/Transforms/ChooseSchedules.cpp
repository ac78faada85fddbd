//===- ChooseSchedules.cpp - How threads share a kernel's work ------------===//

#include "Dialect/Vulkan/Transforms/Passes.h"
#include "Dialect/Vulkan/Transforms/Schedules.h"
#include "Dialect/Vulkan/Transforms/SplitKernel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::xlakit::vulkan {
#define GEN_PASS_DEF_CHOOSESCHEDULESPASS
#include "Dialect/Vulkan/Transforms/Passes.h.inc"
} // namespace mlir::xlakit::vulkan

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;

namespace {
struct ChooseSchedulesPass
    : vulkan::impl::ChooseSchedulesPassBase<ChooseSchedulesPass> {
  void runOnOperation() override {
    Device gpu = Device::lookUp(getOperation());
    Scheduler scheduler(gpu);
    SmallVector<KernelOp> kernels;
    getOperation().walk([&](KernelOp kernel) { kernels.push_back(kernel); });
    for (KernelOp kernel : kernels) {
      scheduler.schedule(kernel);
      while (
          kernel.getSchedule() && kernel.getSchedule()->getParts() > 1 &&
          findMisfit(kernel, kernel.getSchedule()->getValue(), gpu).empty()) {
        splitIntoParts(kernel);
        scheduler.schedule(kernel);
      }
    }
  }
};
} // namespace
