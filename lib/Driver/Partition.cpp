//===- Partition.cpp - Splits a model for an accelerator ------------------===//

#include "Conversion/GraphToAccel/GraphToAccel.h"
#include "Conversion/GraphToAccel/Operators.h"
#include "Driver/Messages.h"
#include "Driver/PartitionParts.h"
#include "Support/FileSets.h"
#include "Text.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::xlakit;
namespace fs = llvm::sys::fs;

static constexpr StringLiteral kModuleName = "partitioned.mlirbc";

static func::FuncOp getFunction(ModuleOp module,
                                const PartitionReport &report) {
  return module.lookupSymbol<func::FuncOp>(report.signature.name);
}

static bool applies(const accel::Advice &advice,
                    const PartitionReport::Op &op) {
  return op.refusal && op.refusal->rule == advice.rule &&
         (advice.actual.empty() ||
          llvm::is_contained(advice.actual, op.refusal->actual));
}

absl::StatusOr<PartitionedModel>
PartitionedModel::create(const Model &model, const PartitionOptions &options,
                         const Model::Listener &listener) {
  MLIRContext *context = model.context.get();
  MessageCollector messages(context, listener);
  FailureOr<accel::Profile> profile =
      accel::readProfile(options.accelerator, context);
  if (failed(profile))
    return messages.getError();

  PartitionedModel result;
  result.module = {model.module->clone(),
                   [owner = model.context](Operation *op) { op->erase(); }};
  auto module = cast<ModuleOp>(result.module.get());
  PartitionReport &report = result.report;
  report.accelerator = profile->name;
  report.checkedAgainst = profile->checkedAgainst;
  report.signature = model.signatures.front();
  if (model.signatures.size() > 1)
    emitRemark(UnknownLoc::get(context))
        << "this is the signature '" << report.signature.name
        << "'; --signature chooses another";
  for (auto function : module.getOps<func::FuncOp>())
    if (function.getName() != report.signature.name)
      function.setPrivate();
  PassManager passes(context);
  passes.addPass(createInlinerPass({}, [](OpPassManager &) {}));
  passes.addPass(createSymbolDCEPass());
  passes.addPass(accel::createPartitionPass(*profile, options.deny));
  if (failed(passes.run(module)))
    return messages.getError();

  describePartitions(getFunction(module, report), report);
  for (const accel::Advice &advice : profile->advice)
    if (llvm::any_of(report.ops, std::bind_front(applies, advice)))
      report.advice.push_back(advice.text);
  return result;
}

bool PartitionedModel::isOutputName(StringRef fileName) {
  return fileName == kManifestName || fileName == kModuleName ||
         llvm::Regex(R"(^((npu|host)_[0-9]+\.tflite|state_[0-9]+\.bin)$)")
             .match(fileName);
}

/// Returns the files that an earlier manifest in `folder` lists as its own.
static std::vector<std::string> findEarlierFiles(const Twine &folder) {
  std::vector<std::string> names;
  auto file = llvm::MemoryBuffer::getFile(folder + "/" + kManifestName);
  std::optional<llvm::json::Value> manifest;
  if (file)
    manifest =
        llvm::expectedToOptional(llvm::json::parse((*file)->getBuffer()));
  const llvm::json::Object *root = manifest ? manifest->getAsObject() : nullptr;
  for (StringRef key : {"pieces", "state"})
    if (const llvm::json::Array *list = root ? root->getArray(key) : nullptr)
      for (const llvm::json::Value &entry : *list)
        if (const llvm::json::Object *object = entry.getAsObject())
          names.push_back(object->getString("file").value_or("").str());
  llvm::erase_if(names, std::not_fn(PartitionedModel::isOutputName));
  return names;
}

absl::Status PartitionedModel::save(const std::string &folder,
                                    const Model::Listener &listener) const {
  MessageCollector messages(module->getContext(), listener);
  OwningOpRef<ModuleOp> copy = cast<ModuleOp>(module->clone());
  FailureOr<std::vector<OutputFile>> files =
      exportPieces(getFunction(*copy, report), report);
  OutputFile whole{kModuleName.str(), ""};
  llvm::raw_string_ostream stream(whole.content);
  if (failed(files) || failed(writeBytecodeToFile(module.get(), stream)))
    return messages.getError();
  files->insert(files->begin(), std::move(whole));

  auto refuse = [&](std::error_code error) {
    return absl::UnavailableError("can't write to " + xlart::quote(folder) +
                                  ": " + error.message());
  };
  if (std::error_code error = fs::create_directories(folder))
    return refuse(error);
  // A piece of an earlier split would pass for one of this.
  llvm::StringSet<> stale;
  stale.insert_range(findEarlierFiles(folder));
  SmallVector<std::pair<StringRef, StringRef>> contents;
  for (const OutputFile &file : *files) {
    contents.emplace_back(file.name, file.content);
    stale.erase(file.name);
  }
  if (std::error_code error = replaceFiles(folder, contents))
    return refuse(error);
  for (StringRef name : stale.keys())
    if (std::error_code error = fs::remove(folder + "/" + name))
      return refuse(error);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<MergeSummary>>
xlakit::listMerges(const std::string &accelerator) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  MessageCollector messages(&context, nullptr);
  FailureOr<accel::Profile> profile = accel::readProfile(accelerator, &context);
  if (failed(profile))
    return messages.getError();
  constexpr StringLiteral kBothKinds = "RESHAPE";
  SetVector<StringRef> ops;
  ops.insert(accel::kFlatten);
  ops.insert(accel::kReshape);
  for (const accel::Merge &merge : profile->merges)
    ops.insert_range(merge.ops);
  ops.remove(kBothKinds);

  std::vector<MergeSummary> summaries;
  for (StringRef op : ops) {
    auto covers = [&](StringRef name) {
      return name == op || (name == kBothKinds &&
                            (op == accel::kFlatten || op == accel::kReshape));
    };
    MergeSummary &summary = summaries.emplace_back();
    summary.op = op;
    summary.isLayer =
        llvm::any_of(llvm::make_first_range(profile->ops), covers);
    for (const accel::Merge &merge : profile->merges)
      if (llvm::any_of(merge.ops, covers))
        llvm::append_range(merge.intoNext ? summary.intoNext
                                          : summary.intoPrevious,
                           merge.layers);
  }
  return summaries;
}
