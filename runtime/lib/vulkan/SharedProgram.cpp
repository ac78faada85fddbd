//===- SharedProgram.cpp - What a model's instances share -----------------===//

#include "SharedProgram.h"

#include "Commands.h"

#include <map>

using namespace xlart;
using namespace xlart::vulkan;

static Buffer upload(Resources &owner, std::span<const char> weights) {
  Buffer target = owner.allocate(weights.size(), Memory::Device, "the weights");
  if (target.data || weights.empty()) {
    std::ranges::copy(weights, target.data);
    return target;
  }
  size_t chunkBytes = std::min<size_t>(weights.size(), 4 << 20);
  Resources temporary(owner.device);
  Buffer source = temporary.allocate(chunkBytes, Memory::Host, "transfers");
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
                             std::shared_ptr<Driver> driver,
                             const PhysicalDevice &physical,
                             const XlakitVulkanDevice *lent)
    : device(std::move(driver), physical, program.features, lent),
      resources(device),
      weights(upload(resources, program.read(program.weights))),
      pipelines(makePipelines(resources, program)) {}

namespace {
/// Has a lock of its own, so that different models load at the same time.
struct Slot {
  std::mutex mutex;
  std::weak_ptr<SharedProgram> loaded;
};
} // namespace

/// A model outlives its instances, so while a slot is in use its addresses
/// can't come to mean anything else.
static std::shared_ptr<Slot> findSlot(const void *program, const void *device) {
  static std::mutex mutex;
  static std::map<std::pair<const void *, const void *>, std::shared_ptr<Slot>>
      slots;
  std::scoped_lock lock(mutex);
  std::erase_if(slots, [](const auto &entry) {
    if (entry.second.use_count() > 1)
      return false;
    std::scoped_lock slotLock(entry.second->mutex);
    return entry.second->loaded.expired();
  });
  return slots.try_emplace({program, device}, std::make_shared<Slot>())
      .first->second;
}

std::shared_ptr<SharedProgram> SharedProgram::get(const Program &program,
                                                  GPU::Choice choice) {
  const XlakitVulkanDevice *lent = choice.lent;
  std::shared_ptr<Driver> driver = lent ? Driver::borrow(*lent) : Driver::get();
  const PhysicalDevice &physical = driver->choose(program, choice.position);
  std::shared_ptr<Slot> slot =
      findSlot(&program.stored,
               lent ? static_cast<const void *>(lent->queue) : &physical);
  std::scoped_lock lock(slot->mutex);
  std::shared_ptr<SharedProgram> shared = slot->loaded.lock();
  if (!shared || shared->device.hasFailed)
    slot->loaded = shared =
        std::make_shared<SharedProgram>(program, driver, physical, lent);
  return shared;
}
