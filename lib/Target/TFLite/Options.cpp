//===- Options.cpp - Reads an operator's options --------------------------===//

#include "Target/TFLite/Options.h"

#include "Target/TFLite/ModelFile.h"

#include <flatbuffers/minireflect.h>

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::tflite;
using flatbuffers::Table;
using flatbuffers::voffset_t;

/// Returns the operator's two tables of options, or null for either.
static std::array<const Table *, 2> getTables(const Operator &op) {
  auto get = [](auto kind, const void *table) {
    return kind == decltype(kind)::NONE ? nullptr
                                        : static_cast<const Table *>(table);
  };
  return {get(op.builtin_options_type(), op.builtin_options()),
          get(op.builtin_options_2_type(), op.builtin_options_2())};
}

bool tflite::verifyOptions(const Model &model,
                           flatbuffers::Verifier &verifier) {
  for (const SubGraph *subgraph : elements(model.subgraphs()))
    for (const Operator *op : elements(subgraph->operators()))
      for (const Table *table : getTables(*op))
        if (table &&
            !(table->VerifyTableStart(verifier) && verifier.EndTable()))
          return false;
  return true;
}

OptionReader::OptionReader(const Operator &op) : stored(op) {
  auto unpack = [](auto &options, auto kind, const Table *table) {
    options.value = table ? options.UnPack(table, kind, nullptr) : nullptr;
    if (options.value)
      options.type = kind;
  };
  auto [first, second] = getTables(op);
  for (Tables *tables : {&given, &unread}) {
    unpack(tables->first, op.builtin_options_type(), first);
    unpack(tables->second, op.builtin_options_2_type(), second);
  }
}

/// Returns the first field from `first` on that `table` stores.
static std::optional<size_t> findField(const Table &table, size_t first) {
  constexpr size_t kHeader = 2;
  const auto *vtable = reinterpret_cast<const voffset_t *>(table.GetVTable());
  for (size_t i = first; kHeader + i < vtable[0] / sizeof(voffset_t); ++i)
    if (vtable[kHeader + i] != 0)
      return i;
  return std::nullopt;
}

/// `kinds` describes the union that `table` is the member `kind` of.
template <typename Union, typename Kind>
static std::string findUnread(const Table *table, Kind kind,
                              const Union &unread,
                              const flatbuffers::TypeTable &kinds) {
  if (!table)
    return "";
  auto number = static_cast<int64_t>(kind);
  int64_t at = flatbuffers::LookupEnum(number, kinds.values, kinds.num_elems);
  const flatbuffers::TypeTable *fields =
      at < 0 ? nullptr : kinds.type_refs[kinds.type_codes[at].sequence_ref]();
  std::string owner =
      fields ? kinds.names[at] : "options of kind " + std::to_string(number);
  if (auto unknown = findField(*table, fields ? fields->num_elems : 0))
    return "field " + std::to_string(*unknown) + " of " + owner;
  if (!fields)
    return "";
  // A builder leaves out each field that has its default.
  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(unread.Pack(builder));
  std::optional<size_t> field =
      findField(*flatbuffers::GetRoot<Table>(builder.GetBufferPointer()), 0);
  return field ? owner + "." + fields->names[*field] : "";
}

std::string OptionReader::findUnreadOption() const {
  auto [first, second] = getTables(stored);
  std::string found = findUnread(first, stored.builtin_options_type(),
                                 unread.first, *BuiltinOptionsTypeTable());
  return !found.empty()
             ? found
             : findUnread(second, stored.builtin_options_2_type(),
                          unread.second, *BuiltinOptions2TypeTable());
}
