//===- SharedProgram.cpp - What a model's instances share -----------------===//

#include "SharedProgram.h"

#include "Commands.h"
#include "Registry.h"

using namespace xlart;
using namespace xlart::vulkan;

static Buffer upload(Resources &owner, std::span<const char> weights) {
  Buffer target = owner.allocate(Pool::Weights, weights.size());
  if (target.data || weights.empty()) {
    std::ranges::copy(weights, target.data);
    return target;
  }
  size_t chunkBytes = std::min<size_t>(weights.size(), 4 << 20);
  Resources temporary(owner.device);
  Buffer source = temporary.allocate(Pool::Staging, chunkBytes);
  VkCommandBuffer commands = temporary.makeCommandBuffer();
  for (size_t done = 0; done < weights.size(); done += chunkBytes) {
    size_t bytes = std::min(chunkBytes, weights.size() - done);
    std::memcpy(source.data, &weights[done], bytes);
    Step copy{.source = {source.handle, 0, bytes},
              .target = {target.handle, done, bytes}};
    record(owner.device, commands, {&copy, 1});
    temporary.run(commands);
  }
  return target;
}

SharedProgram::SharedProgram(const Program &program,
                             std::shared_ptr<Device> device)
    : device(std::move(device)), resources(*this->device),
      pipelines(makePipelines(resources, program)),
      weights(upload(resources, program.read(program.weights))) {}

std::shared_ptr<SharedProgram> SharedProgram::get(const Program &program,
                                                  GPU::Choice choice) {
  // A model outlives its instances, so no other can have its address.
  static Registry<std::pair<const void *, const Device *>, SharedProgram>
      loaded;
  std::shared_ptr<Device> device = Device::get(program, choice);
  return loaded.get({&program.stored, device.get()}, program, device);
}
