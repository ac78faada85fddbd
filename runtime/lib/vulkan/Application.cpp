//===- Application.cpp - Runs on an application's own buffers -------------===//

#include "Instance.h"
#include "LoadedProgram.h"

using namespace xlart;
using namespace xlart::vulkan;

XlakitStatus xlakitInstanceCreateOnVulkan(const XlakitModel *model,
                                          int32_t threads,
                                          const XlakitVulkanDevice *device,
                                          XlakitInstance **instance) {
  *instance = nullptr;
  if (!device || !device->getInstanceProcAddr || !device->instance ||
      !device->physicalDevice || !device->device || !device->createInfo ||
      !device->queue)
    return fail(XLAKIT_INVALID_ARGUMENT,
                "a field of the XlakitVulkanDevice is null");
  return createInstance(model, threads, {.lent = device}, instance);
}

namespace {

/// The host's code knows a tensor by its address. So each that lies in a buffer
/// gets a stand-in: memory that is never touched, and so never committed.
class StandIns {
public:
  /// `gpuPorts` are those of `ports` that may have a buffer. Returns the memory
  /// of each stand-in, or null for a port without a buffer.
  std::vector<XlakitBuffer> add(std::span<const XlakitPort> ports,
                                std::span<const abi::GPUPort> gpuPorts,
                                const XlakitVulkanBuffer *buffers,
                                bool areWritten);

  std::vector<Loan> loans;

private:
  std::vector<AlignedMemory> memory;
};

} // namespace

static bool overlap(const XlakitVulkanBuffer &a, const XlakitVulkanBuffer &b) {
  return a.buffer == b.buffer && a.offset < b.offset + b.bytes &&
         b.offset < a.offset + a.bytes;
}

std::vector<XlakitBuffer> StandIns::add(std::span<const XlakitPort> ports,
                                        std::span<const abi::GPUPort> gpuPorts,
                                        const XlakitVulkanBuffer *buffers,
                                        bool areWritten) {
  std::vector<XlakitBuffer> standIns(ports.size());
  for (int32_t i = 0; buffers && i < std::ssize(ports); ++i) {
    if (!buffers[i].buffer)
      continue;
    const XlakitPort &port = ports[i];
    auto refuse = [&](const std::string &why) {
      throw Failure{XLAKIT_INVALID_ARGUMENT, why, port.name};
    };
    if (!std::ranges::count(gpuPorts, i, &abi::GPUPort::position))
      refuse("the host's code uses this tensor, so it can't lie in a VkBuffer; "
             "pass it in the host's memory, or see what 'xlakit inspect "
             "--target vulkan' leaves on the host");
    size_t bytes = xlakitTypeSize(port.type);
    for (int64_t size : std::span(port.dims, port.rank))
      bytes *= size;
    if (bytes > buffers[i].bytes)
      refuse("the tensor takes " + std::to_string(bytes) +
             " bytes, but its buffer has " + std::to_string(buffers[i].bytes));
    XlakitVulkanBuffer used{buffers[i].buffer, buffers[i].offset, bytes};
    for (const Loan &loan : loans)
      if (areWritten && overlap(used, loan.buffer))
        refuse("the output's buffer overlaps that of another tensor");
    standIns[i] = {memory.emplace_back(allocateAligned(bytes)).get(), bytes};
    if (!standIns[i].data)
      throw std::bad_alloc();
    loans.push_back({standIns[i].data, used});
  }
  return standIns;
}

XlakitStatus xlakitInstanceRunOnVulkan(
    XlakitInstance *instance, int32_t signature, const XlakitTensor *inputs,
    const XlakitVulkanBuffer *inputBuffers, int32_t inputCount,
    XlakitTensor *outputs, const XlakitVulkanBuffer *outputBuffers,
    int32_t outputCount) {
  return guard([&] {
    if (XlakitStatus status =
            checkCall(*instance->model, signature, inputCount, outputCount))
      return status;
    auto *gpu = static_cast<LoadedProgram *>(instance->gpu.get());
    if (gpu && !gpu->isOnLentDevice())
      return fail(XLAKIT_INVALID_ARGUMENT,
                  "the instance has a device of its own; make it with "
                  "xlakitInstanceCreateOnVulkan");
    const Entry &entry = instance->model->entries[signature];
    std::span inputPorts(entry.signature.inputs, inputCount);
    std::span outputPorts(entry.signature.outputs, outputCount);
    StandIns standIns;
    auto sources =
        standIns.add(inputPorts, entry.gpuInputs, inputBuffers, false);
    auto targets =
        standIns.add(outputPorts, entry.gpuOutputs, outputBuffers, true);
    std::vector<XlakitTensor> given;
    for (int32_t i = 0; i < inputCount; ++i) {
      const XlakitPort &port = inputPorts[i];
      given.push_back(
          sources[i].data || !inputs
              ? XlakitTensor{sources[i].data, port.dims, port.rank, port.type}
              : inputs[i]);
    }

    if (gpu)
      gpu->loans = standIns.loans;
    XlakitStatus status =
        xlakitInstanceRunInto(instance, signature, given.data(), inputCount,
                              targets.data(), outputs, outputCount);
    if (gpu)
      gpu->loans.clear();
    for (int32_t i = 0; i < outputCount; ++i)
      if (targets[i].data)
        outputs[i].data = nullptr;
    return status;
  });
}
