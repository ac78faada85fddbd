//===- Registry.h - Shares things while they are in use ---------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_LIB_VULKAN_REGISTRY_H
#define XLAKIT_RUNTIME_LIB_VULKAN_REGISTRY_H

#include <map>
#include <memory>
#include <mutex>

namespace xlart::vulkan {

/// Holds a `T` for each key, for as long as anyone else does. Threads may share
/// it.
template <typename Key, typename T>
class Registry {
public:
  /// Makes the `T` from `arguments` if there is none, or if that `hasFailed`.
  template <typename... Arguments>
  std::shared_ptr<T> get(const Key &key, const Arguments &...arguments) {
    std::shared_ptr<Slot> slot = findSlot(key);
    std::scoped_lock lock(slot->mutex);
    std::shared_ptr<T> shared = slot->value.lock();
    if (!shared || shared->hasFailed())
      slot->value = shared = std::make_shared<T>(arguments...);
    return shared;
  }

private:
  /// Has a lock of its own, so that different things are made at the same time.
  struct Slot {
    std::mutex mutex;
    std::weak_ptr<T> value;
  };

  std::shared_ptr<Slot> findSlot(const Key &key) {
    std::scoped_lock lock(mutex);
    std::erase_if(slots, [](const auto &entry) {
      if (entry.second.use_count() > 1)
        return false;
      std::scoped_lock slotLock(entry.second->mutex);
      return entry.second->value.expired();
    });
    return slots.try_emplace(key, std::make_shared<Slot>()).first->second;
  }

  std::mutex mutex;
  std::map<Key, std::shared_ptr<Slot>> slots;
};

} // namespace xlart::vulkan

#endif // XLAKIT_RUNTIME_LIB_VULKAN_REGISTRY_H
