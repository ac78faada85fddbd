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
  /// Writes had several shapes, and `latest` was cut off the end. That is how a
  /// model declares the shape of unwritten entries.
  bool mayDiffer = false, isDeclared = false;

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

static bool hasShape(Entry *entry, const int64_t *dims, int64_t rank) {
  return std::equal(dims, dims + rank, entry->getDims());
}

/// Holds if the list leaves no doubt about the shape of an unwritten entry.
static bool hasOneShape(Storage *storage, int64_t rank) {
  if (storage->isDeclared || !storage->mayDiffer)
    return true;
  storage->mayDiffer = std::ranges::any_of(
      std::span(storage->getEntries(), storage->size), [&](Entry *entry) {
        return entry && !hasShape(entry, storage->latest->getDims(), rank);
      });
  return !storage->mayDiffer;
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
  bool dropsLatest =
      storage && storage->latest && size < storage->size &&
      std::count(storage->getEntries() + size,
                 storage->getEntries() + storage->size, storage->latest) > 0;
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
      copy->mayDiffer = storage->mayDiffer;
      copy->isDeclared = storage->isDeclared;
      countList(context, storage, -1);
    }
    storage = copy;
  }
  storage->isDeclared |= dropsLatest;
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
                     index < 0 || (std::ranges::count(sizes, -1) == 0 &&
                                   hasOneShape(storage, rank))))
    return nullptr;
  std::ranges::replace(sizes, -1, 0);
  if (!storage->zeros || !hasShape(storage->zeros, dims, rank)) {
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
  storage->mayDiffer |=
      storage->latest && !hasShape(storage->latest, dims, rank);
  storage->isDeclared = false;
  replace(context, storage->getEntries()[index], entry);
  replace(context, storage->latest, retain(entry));
  return entry->data;
}
