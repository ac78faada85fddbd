//===- Checkpoint.cpp - Reads the tensors of a checkpoint -----------------===//

#include "Target/TensorFlow/Checkpoint.h"

#include "Dialect/Graph/Constants.h"
#include "Support/Limits.h"
#include "Target/TensorFlow/Attributes.h"
#include "Target/TensorFlow/CheckpointIndex.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::tensorflow;

/// Returns the CRC-32C of `bytes`, masked as checkpoints store it.
static uint32_t getChecksum(StringRef bytes) {
  // Table k advances a byte through k more zero bytes, so eight go at once.
  static const auto tables = [] {
    std::array<std::array<uint32_t, 256>, 8> tables;
    for (uint32_t byte = 0; byte < 256; ++byte) {
      uint32_t crc = byte;
      for (auto &table : tables) {
        for (int bit = 0; bit < 8; ++bit)
          crc = crc >> 1 ^ (crc & 1 ? 0x82f63b78 : 0);
        table[byte] = crc;
      }
    }
    return tables;
  }();
  uint32_t crc = ~0u;
  for (; bytes.size() >= 8; bytes = bytes.drop_front(8)) {
    uint64_t word =
        llvm::support::endian::read64le(bytes.data()) ^ std::exchange(crc, 0);
    for (int i = 0; i < 8; ++i)
      crc ^= tables[7 - i][word >> 8 * i & 0xff];
  }
  for (uint8_t byte : bytes.bytes())
    crc = crc >> 8 ^ tables[0][(crc ^ byte) & 0xff];
  return llvm::rotr(~crc, 15) + 0xa282ead8;
}

std::unique_ptr<Checkpoint> Checkpoint::open(const std::string &prefix,
                                             Location loc) {
  auto refuse = [&](const Twine &why) {
    emitError(loc, "'" + prefix + ".index' " + why);
    return nullptr;
  };
  auto file = readFile(prefix + ".index", kMaxParsedBytes);
  if (!file)
    return refuse(llvm::toString(file.takeError()));
  auto entries = readCheckpointIndex((*file)->getBuffer());
  if (!entries)
    return refuse("is damaged: " + llvm::toString(entries.takeError()));
  BundleHeaderProto header;
  if (!header.ParseFromString(entries->lookup("")) ||
      header.num_shards() <= 0 ||
      header.endianness() != BundleHeaderProto::LITTLE)
    return refuse("has a damaged header, or is big-endian");
  auto checkpoint = std::make_unique<Checkpoint>();
  checkpoint->prefix = prefix;
  checkpoint->shardCount = header.num_shards();
  checkpoint->entries = std::move(*entries);
  return checkpoint;
}

/// A shard's name is made of numbers, so only a link can lead it elsewhere.
static bool leavesFolder(StringRef path) {
  SmallString<128> folder, target;
  return !llvm::sys::fs::real_path(llvm::sys::path::parent_path(path),
                                   folder) &&
         !llvm::sys::fs::real_path(path, target) &&
         llvm::sys::path::parent_path(target) != folder;
}

/// Appends `value` so that keys sort by it: a run of ones gives its length.
static void appendOrdered(std::string &key, int64_t value) {
  int bytes = 1;
  while (bytes < 8 && !llvm::isIntN(7 * bytes, value))
    ++bytes;
  uint64_t bits = value ^ llvm::maskTrailingOnes<uint64_t>(bytes) << 7 * bytes;
  while (bytes-- > 0)
    key += static_cast<char>(bits >> 8 * bytes);
}

/// Returns the key of a slice such as "10 4 0,5:-", and gives its shape.
static std::string getSliceKey(StringRef name, StringRef slice,
                               TensorShapeProto &shape) {
  SmallVector<StringRef> sizes, extents;
  slice.split(sizes, ' ');
  sizes.pop_back_val().split(extents, ':');
  std::string key = '\0' + name.str() +
                    std::string{0, 1, 1, static_cast<char>(extents.size())};
  for (auto [size, extent] : llvm::zip(sizes, extents)) {
    int64_t start = 0, length = -1, whole = 0;
    llvm::to_integer(size, whole);
    llvm::to_integer(extent.split(',').first, start);
    llvm::to_integer(extent.split(',').second, length);
    appendOrdered(key, start);
    appendOrdered(key, length);
    shape.add_dim()->set_size(length < 0 ? whole : length);
  }
  return key;
}

ElementsAttr Checkpoint::read(StringRef name, StringRef slice, Location loc) {
  auto refuse = [&](const Twine &why) {
    emitError(loc, "its value '" + name + "' in the checkpoint " + why);
    return nullptr;
  };
  TensorShapeProto sliceShape;
  auto found = entries.find(
      slice.empty() ? name.str() : getSliceKey(name, slice, sliceShape));
  // A slice that covers all is stored as the whole.
  if (found == entries.end())
    found = entries.find(name);
  BundleEntryProto entry;
  if (found == entries.end() || !entry.ParseFromString(found->second))
    return refuse("is missing");
  Type element = getElementType(entry.dtype(), loc.getContext());
  if (!element)
    return refuse("has the unsupported type " + DataType_Name(entry.dtype()));
  RankedTensorType type =
      getConstantType(element, slice.empty() ? entry.shape() : sliceShape, loc);
  if (!type)
    return nullptr;
  if (entry.shard_id() < 0 || entry.shard_id() >= shardCount)
    return refuse("names a shard that does not exist");

  std::shared_ptr<llvm::MemoryBuffer> &shard = shards[entry.shard_id()];
  if (!shard) {
    std::string path = llvm::formatv("{0}.data-{1:D5}-of-{2:D5}", prefix,
                                     entry.shard_id(), shardCount);
    // Download caches and build tools make every file a link.
    if (leavesFolder(path) && !leavesFolder(prefix + ".index"))
      return refuse("is in '" + path +
                    "', a link that leaves the folder; copy the file there");
    auto file = readFile(path, kMaxMappedBytes);
    if (!file)
      return refuse("is in '" + path + "', which " +
                    llvm::toString(file.takeError()));
    shard = std::move(*file);
  }
  StringRef bytes = shard->getBuffer().substr(entry.offset(), entry.size());
  if (std::ssize(bytes) !=
      type.getNumElements() * graph::getElementBytes(element))
    return refuse("is cut short");
  if (getChecksum(bytes) != entry.crc32c())
    return refuse("is damaged: its checksum does not match");
  return graph::wrapBytes(type, {bytes.data(), bytes.size()}, shard);
}
