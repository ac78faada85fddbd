//===- CheckpointIndex.cpp - Reads a checkpoint's table -------------------===//

#include "Target/TensorFlow/CheckpointIndex.h"

#include "Support/Limits.h"

#include "llvm/Support/DataExtractor.h"

#include <leveldb/env.h>
#include <leveldb/iterator.h>
#include <leveldb/options.h>
#include <leveldb/table.h>

using namespace mlir;
using namespace mlir::xlakit;

namespace {
/// LevelDB's own files add an offset to a size without a check for overflow.
class MemoryFile : public leveldb::RandomAccessFile {
public:
  explicit MemoryFile(StringRef bytes) : bytes(bytes) {}

  leveldb::Status Read(uint64_t offset, size_t size, leveldb::Slice *result,
                       char *) const override {
    // A block's size that wrapped around leaves less than its trailer.
    constexpr size_t kTrailerBytes = 5;
    StringRef part = bytes.substr(offset, size);
    *result = {part.data(), part.size()};
    return part.size() == size && size >= kTrailerBytes
               ? leveldb::Status::OK()
               : leveldb::Status::Corruption("a block lies past the end");
  }

private:
  StringRef bytes;
};
} // namespace

/// The footer has no checksum, and LevelDB allocates whatever size it states.
static bool hasPlausibleFooter(StringRef file) {
  constexpr size_t kFooterBytes = 48, kOffsetsAndSizes = 4;
  llvm::DataExtractor footer(file.take_back(kFooterBytes), true, 8);
  uint64_t at = 0;
  return llvm::all_of(llvm::seq(kOffsetsAndSizes), [&](size_t) {
    uint64_t before = at;
    return footer.getULEB128(&at) < file.size() && at > before;
  });
}

llvm::Expected<llvm::StringMap<std::string>>
tensorflow::readCheckpointIndex(StringRef bytes) try {
  if (!hasPlausibleFooter(bytes))
    return llvm::createStringError("it is cut short, or its footer is wrong");
  MemoryFile file(bytes);
  leveldb::Options options;
  options.paranoid_checks = true;
  leveldb::Table *opened = nullptr;
  leveldb::Status status =
      leveldb::Table::Open(options, &file, bytes.size(), &opened);
  if (!status.ok())
    return llvm::createStringError(status.ToString());
  std::unique_ptr<leveldb::Table> table(opened);
  leveldb::ReadOptions reading;
  reading.verify_checksums = true;
  std::unique_ptr<leveldb::Iterator> entry(table->NewIterator(reading));

  llvm::StringMap<std::string> entries;
  // Keys share their beginnings, and blocks may be listed again and again.
  uint64_t total = 0;
  for (entry->SeekToFirst(); entry->Valid(); entry->Next()) {
    total += 1 + entry->key().size() + entry->value().size();
    if (total > kMaxExpandedBytes)
      return llvm::createStringError("what it expands to " +
                                     describeTooLarge(kMaxExpandedBytes));
    entries[entry->key().ToString()] = entry->value().ToString();
  }
  if (!entry->status().ok())
    return llvm::createStringError(entry->status().ToString());
  return entries;
} catch (const std::bad_alloc &) {
  return llvm::createStringError("a block's size is wrong");
}
