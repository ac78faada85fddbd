//===- DescribeDevice.cpp - Puts the description into the IR --------------===//

#include "Dialect/Vulkan/IR/Device.h"
#include "Dialect/Vulkan/IR/Vulkan.h"
#include "Dialect/Vulkan/Transforms/Passes.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"

namespace mlir::xlakit::vulkan {
#define GEN_PASS_DEF_DESCRIBEDEVICEPASS
#include "Dialect/Vulkan/Transforms/Passes.h.inc"
} // namespace mlir::xlakit::vulkan

using namespace mlir;
using namespace mlir::xlakit::vulkan;

namespace {
struct DescribeDevicePass
    : xlakit::vulkan::impl::DescribeDevicePassBase<DescribeDevicePass> {
  using Base::Base;

  void runOnOperation() override {
    std::optional<Device> gpu = Device::parse(device, &getContext());
    if (!gpu)
      return signalPassFailure();
    gpu->attachTo(getOperation());
  }
};
} // namespace
