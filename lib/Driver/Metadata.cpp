//===- Metadata.cpp - What a .tflite says of its ports --------------------===//

#include "Driver/Metadata.h"

#include "Dialect/Graph/Constants.h"
#include "Dialect/Graph/GraphOps.h"
#include "Driver/Metadata_generated.h"
#include "Target/TFLite/ModelFile.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/Format.h"

using namespace mlir;
using namespace mlir::xlakit;
using tflite::elements;
using tflite::length;
using tflite::text;

static constexpr StringLiteral kNotesAttr = "graph.port_notes";

/// Returns a copy, which is aligned as a flatbuffer must be.
static std::string findMetadata(const tflite::Model &model, StringRef file) {
  for (const tflite::Metadata *entry : elements(model.metadata())) {
    if (text(entry->name()) != "TFLITE_METADATA" ||
        entry->buffer() >= length(model.buffers()))
      continue;
    const tflite::Buffer &buffer = *model.buffers()->Get(entry->buffer());
    if (length(buffer.data()) != 0)
      return {buffer.data()->begin(), buffer.data()->end()};
    return file.substr(buffer.offset(), buffer.size()).str();
  }
  return "";
}

static std::string join(const flatbuffers::Vector<float> *numbers,
                        StringRef prefix) {
  std::string list;
  llvm::raw_string_ostream os(list);
  for (float number : elements(numbers))
    os << (list.empty() ? "" : ",") << prefix << llvm::format("%.9g", number);
  return list;
}

void xlakit::readPortNotes(StringRef file, ModuleOp module) {
  const tflite::Model &model = *tflite::GetModel(file.data());
  std::string bytes = findMetadata(model, file);
  flatbuffers::Verifier verifier(
      reinterpret_cast<const uint8_t *>(bytes.data()), bytes.size());
  if (!metadata::VerifyModelBuffer(verifier))
    return;
  const auto *subgraphs = metadata::GetModel(bytes.data())->subgraphs();
  if (length(subgraphs) == 0)
    return;

  const tflite::SubGraph &graph = *model.subgraphs()->Get(0);
  auto forEachPort = [&](const flatbuffers::Vector<int32_t> *tensors,
                         const auto *ports, StringRef role, auto visit) {
    // With another count, the metadata is that of another model.
    for (size_t i = 0; length(ports) == length(tensors) && i < length(ports);
         ++i) {
      StringRef name = text(graph.tensors()->Get(tensors->Get(i))->name());
      visit(name.empty() ? (role + "_" + Twine(i)).str() : name.str(),
            *ports->Get(i));
    }
  };
  xlart::PortNotes notes;
  forEachPort(graph.inputs(), subgraphs->Get(0)->inputs(), "input",
              [&](const std::string &name, const metadata::Port &port) {
                for (const metadata::Step *step : elements(port.steps()))
                  if (const auto *numbers = step->action_as_Normalization()) {
                    notes.means.emplace(name, join(numbers->mean(), ""));
                    notes.scales.emplace(name,
                                         join(numbers->deviation(), "1/"));
                  }
              });
  forEachPort(graph.outputs(), subgraphs->Get(0)->outputs(), "output",
              [&](const std::string &name, const metadata::Port &port) {
                // The first is the default, and the others are translations.
                for (const metadata::File *entry : elements(port.files()))
                  if (entry->role() == metadata::Role::AxisLabels)
                    notes.labels.emplace(name, text(entry->name()));
                notes.labels.emplace(name, "");
              });
  module->setAttr(kNotesAttr,
                  StringAttr::get(module.getContext(), notes.toText()));
}

xlart::PortNotes xlakit::getPortNotes(ModuleOp module) {
  auto notes = module->getAttrOfType<StringAttr>(kNotesAttr);
  return xlart::PortNotes::parse(notes ? notes.str() : "");
}

void xlakit::archivePortNotes(ModuleOp module) {
  // A ZIP file ends in this record, whose last field is its comment's length.
  constexpr StringLiteral kEndMark = "PK\5\6";
  constexpr size_t kEndBytes = 22;
  std::string notes = getPortNotes(module).toText();
  if (notes.empty() || notes.size() > UINT16_MAX)
    return;
  constexpr StringLiteral kAttr = graph::GraphDialect::kArchiveAttr;
  auto archive = std::make_shared<std::string>(
      graph::getByteArray(module->getAttr(kAttr)).value_or(""));
  if (archive->rfind(kEndMark) == std::string::npos)
    *archive = kEndMark;
  archive->resize(archive->rfind(kEndMark) + kEndBytes);
  llvm::support::endian::write16le(&(*archive)[archive->size() - 2],
                                   notes.size());
  *archive += notes;
  module->setAttr(
      kAttr, graph::wrapByteArray(module.getContext(),
                                  {archive->data(), archive->size()}, archive));
}
