//===- SavedModelFuzzer.cpp - Fuzzes SavedModels and checkpoints ----------===//
//
// An input is the files of one folder, with a separator between them.
//
//===----------------------------------------------------------------------===//

#include "ProtoMutator.h"
#include "Target/TensorFlow/CheckpointIndex.h"
#include "Target/TensorFlow/GraphImporter.h"
#include "Target/TensorFlow/Import.h"

#include <leveldb/env.h>
#include <leveldb/table_builder.h>

#include <map>

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::fuzz;
using namespace mlir::xlakit::tensorflow;

static constexpr StringLiteral kSeparator = "<next file>";
enum File : uint8_t { Graph, Index, Shard, FileCount };

static std::array<std::string, FileCount> split(StringRef input) {
  std::array<std::string, FileCount> files;
  for (std::string &file : files)
    std::tie(file, input) = input.split(kSeparator);
  return files;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  auto files = split(toText(data, size));
  writeScratchFile("variables/variables.index", files[Index]);
  writeScratchFile("variables/variables.data-00000-of-00001", files[Shard]);
  std::string path = writeScratchFile("saved_model.pb", files[Graph]);
  checkReader([&](MLIRContext *context) {
    return refine(*importSavedModel(path, context));
  });
  return 0;
}

namespace {
struct StringFile : leveldb::WritableFile {
  leveldb::Status Append(const leveldb::Slice &part) override {
    bytes += part.ToString();
    return {};
  }
  leveldb::Status Close() override { return {}; }
  leveldb::Status Flush() override { return {}; }
  leveldb::Status Sync() override { return {}; }
  std::string bytes;
};
} // namespace

template <typename Message>
static void mutateAs(std::string &bytes, Random &random) {
  Message message;
  if (random.oneIn(10) || !message.ParseFromString(bytes))
    return random.mutate(bytes);
  mutateFields(message, random);
  bytes = message.SerializeAsString();
}

/// Writes the table again, since its checksums would refuse any other change.
static void mutateIndex(std::string &bytes, Random &random) {
  auto entries = llvm::expectedToOptional(readCheckpointIndex(bytes));
  if (!entries || entries->empty() || random.oneIn(3))
    return random.mutate(bytes);
  std::map<std::string, std::string> sorted;
  for (const auto &[key, value] : *entries)
    sorted[key.str()] = value;
  auto &[key, value] =
      *std::next(sorted.begin(), static_cast<int>(random.below(sorted.size())));
  (key.empty() ? mutateAs<BundleHeaderProto>
               : mutateAs<BundleEntryProto>)(value, random);
  StringFile file;
  leveldb::TableBuilder table({}, &file);
  for (const auto &entry : sorted)
    table.Add(entry.first, entry.second);
  bytes = table.Finish().ok() ? file.bytes : "";
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size,
                                          size_t maxSize, unsigned seed) {
  google::protobuf::LogSilencer silencer;
  Random random(seed);
  auto files = split(toText(data, size));
  if (random.oneIn(20))
    random.mutate(files[Shard]);
  else if (random.oneIn(3))
    mutateIndex(files[Index], random);
  else
    mutateAs<SavedModel>(files[Graph], random);
  return finishMutation(llvm::join(files, kSeparator), data, size, maxSize);
}
