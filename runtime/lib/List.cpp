//===- List.cpp - Lists of tensors ----------------------------------------===//

#include "List.h"

#include <algorithm>
#include <cstring>
#include <new>
#include <span>
#include <utility>

using namespace xlart;

namespace {

/// Followed by its sizes, then by its data. Copies of a list share entries.
struct Entry {
  int64_t references;
  uint64_t bytes;
  void *data;

  int64_t *getDims() { return reinterpret_cast<int64_t *>(this + 1); }
};

/// Followed by `capacity` entries, each null until it is written.
struct Storage : abi::List {
  int64_t capacity, references;
  /// What was last written, and zeros of some shape if any were asked for.
  Entry *latest, *zeros;

  Entry **getEntries() { return reinterpret_cast<Entry **>(this + 1); }
};

} // namespace

static Entry *retain(Entry *entry) {
  if (entry)
    ++entry->references;
  return entry;
}

static void replace(abi::Context *context, Entry *&slot, Entry *entry) {
  if (Entry *old = std::exchange(slot, entry); old && --old->references == 0)
    context->release(context, old);
}

static Entry *makeEntry(abi::Context *context, const abi::Site *site,
                        std::span<const int64_t> dims, uint64_t bytes) {
  constexpr uint64_t kTooLarge = uint64_t{1} << 62;
  for (int64_t size : dims)
    if (__builtin_mul_overflow(bytes, size, &bytes) || bytes > kTooLarge)
      bytes = kTooLarge;
  uint64_t header = (sizeof(Entry) + dims.size_bytes() + abi::kAlignment - 1) &
                    -abi::kAlignment;
  auto *memory =
      static_cast<char *>(context->allocate(context, site, header + bytes));
  if (!memory)
    return nullptr;
  auto *entry = new (memory) Entry{1, bytes, memory + header};
  std::ranges::copy(dims, entry->getDims());
  return entry;
}

void xlart::countList(abi::Context *context, abi::List *list, int64_t change) {
  auto *storage = static_cast<Storage *>(list);
  storage->references += change;
  if (storage->references > 0)
    return;
  for (Entry *&entry : std::span(storage->getEntries(), storage->size))
    replace(context, entry, nullptr);
  replace(context, storage->latest, nullptr);
  replace(context, storage->zeros, nullptr);
  context->release(context, storage);
}

abi::List *xlart::resizeList(abi::Context *context, const abi::Site *site,
                             abi::List *list, int64_t size) {
  auto *storage = static_cast<Storage *>(list);
  if (!storage || storage->references > 1 || size > storage->capacity) {
    // Doubling makes a list that grows by one each trip cost linear time.
    int64_t capacity = storage && size > storage->size ? 2 * size : size;
    void *memory = context->allocate(
        context, site, sizeof(Storage) + capacity * sizeof(Entry *));
    if (!memory)
      return nullptr;
    auto *copy = new (memory) Storage{{0}, capacity, 1, nullptr, nullptr};
    if (storage) {
      copy->size = std::min(size, storage->size);
      std::transform(storage->getEntries(), storage->getEntries() + copy->size,
                     copy->getEntries(), retain);
      copy->latest = retain(storage->latest);
      countList(context, storage, -1);
    }
    storage = copy;
  }
  while (storage->size > size)
    replace(context, storage->getEntries()[--storage->size], nullptr);
  while (storage->size < size)
    storage->getEntries()[storage->size++] = nullptr;
  return storage;
}

void *xlart::readList(abi::Context *context, const abi::Site *site,
                      abi::List *list, int64_t index, int64_t *dims,
                      int64_t rank, int64_t elementBytes) {
  auto *storage = static_cast<Storage *>(list);
  Entry *entry = index < 0 ? nullptr : storage->getEntries()[index];
  if (Entry *model = entry ? entry : storage->latest)
    std::copy_n(model->getDims(), rank, dims);
  if (entry)
    return entry->data;

  std::span sizes(dims, rank);
  abi::Site unknown = {site->node,
                       "an entry was never written, and its shape is unknown"};
  if (context->check(context, &unknown,
                     index < 0 || std::ranges::count(sizes, -1) == 0))
    return nullptr;
  std::ranges::replace(sizes, -1, 0);
  if (!storage->zeros ||
      !std::equal(dims, dims + rank, storage->zeros->getDims())) {
    replace(context, storage->zeros,
            makeEntry(context, site, sizes, elementBytes));
    if (!storage->zeros)
      return nullptr;
    std::memset(storage->zeros->data, 0, storage->zeros->bytes);
  }
  return storage->zeros->data;
}

void *xlart::writeList(abi::Context *context, const abi::Site *site,
                       abi::List *list, int64_t index, int64_t *dims,
                       int64_t rank, int64_t elementBytes) {
  auto *storage = static_cast<Storage *>(list);
  Entry *entry = makeEntry(context, site, {dims, dims + rank}, elementBytes);
  if (!entry)
    return nullptr;
  replace(context, storage->getEntries()[index], entry);
  replace(context, storage->latest, retain(entry));
  return entry->data;
}
