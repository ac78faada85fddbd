//===- xla-translate.cpp - Model files to MLIR and back -------------------===//

#include "Dialect/Graph/GraphOps.h"
#include "Help.h"
#include "ShapeSyntax.h"
#include "StandardMain.h"
#include "Support/Limits.h"
#include "Support/ModelFiles.h"
#include "Target/TFLite/Export.h"
#include "Target/TFLite/Import.h"
#include "Target/TensorFlow/Import.h"

#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Tools/mlir-translate/MlirTranslateMain.h"
#include "mlir/Tools/mlir-translate/Translation.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/SourceMgr.h"

#include <sys/mman.h>

using namespace mlir;
using namespace mlir::xlakit;
namespace cl = llvm::cl;

static constexpr StringLiteral kHelp =
    R"(Translates a model file to MLIR, or back.
Usage: xla-translate TRANSLATION [OPTIONS] [FILE]      FILE's default: stdin

Translations:
  --tflite-to-mlir         A .tflite to the graph dialect
  --graphdef-to-mlir       A GraphDef, binary or text, to the tf dialect
  --savedmodel-to-mlir     A SavedModel's folder to the tf dialect
  --mlir-to-tflite         The graph dialect to a .tflite

Options:
  -o FILE                  Write the result here; default: stdout
  --input-shape NAME=DIMS  Set an input's shape, or cut the graph at a tensor
  --out-node NAME          Make this tensor an output
  --signature KEY          Use this signature
  --tags TAG,...           Use the SavedModel's graph with these tags
  --udo FILE               Declarations of a .tflite's custom ops
  --custom-op-lib FILE     Kernels for a .tflite's custom ops
  --show-unconsumed-nodes  List the nodes that no output needs
  --narrow-float64         Export each float64 as a float32
  --help-hidden            List all options, with MLIR's own

Example: xla-translate --graphdef-to-mlir model.pb --out-node y -o model.mlir
)";

namespace {
struct Flags {
  cl::list<std::string> inputShapes{
      "input-shape", cl::value_desc("NAME=DIMS"),
      cl::desc("Set an input's shape, or cut the graph at a tensor")};
  cl::list<std::string> outputs{"out-node", cl::value_desc("NAME"),
                                cl::desc("Make this tensor an output")};
  cl::opt<std::string> signature{"signature", cl::value_desc("KEY"),
                                 cl::desc("Use this signature")};
  cl::list<std::string> tags{
      "tags", cl::CommaSeparated,
      cl::desc("Use the SavedModel's graph with these tags")};
  cl::list<std::string> udoFiles{
      "udo", cl::value_desc("FILE"),
      cl::desc("Declarations of a .tflite's custom ops")};
  cl::list<std::string> customOpLibraries{
      "custom-op-lib", cl::value_desc("FILE"),
      cl::desc("Kernels for a .tflite's custom ops")};
  cl::opt<bool> showUnconsumedNodes{
      "show-unconsumed-nodes", cl::desc("List the nodes that no output needs")};
  cl::opt<bool> narrowFloat64{"narrow-float64",
                              cl::desc("Export each float64 as a float32")};
};

using File = std::shared_ptr<const llvm::MemoryBuffer>;
using Importer = OwningOpRef<ModuleOp> (*)(const File &, MLIRContext *,
                                           const ImportOptions &);
} // namespace

static LogicalResult translate(Importer import, const Flags &flags,
                               const std::shared_ptr<llvm::SourceMgr> &sources,
                               raw_ostream &os, MLIRContext *context) {
  ScopedDiagnosticHandler escaper(context, escapeDiagnostic);
  File file(sources, sources->getMemoryBuffer(sources->getMainFileID()));
  if (failed(refuseForeignFile(*file, context)) ||
      failed(checkSavedModelFiles(file->getBufferIdentifier(), context)))
    return failure();
  ImportOptions options;
  for (const std::string &text : flags.inputShapes) {
    std::optional<InputShape> shape = parseInputShape(text);
    if (!shape)
      return emitError(UnknownLoc::get(context),
                       "write --input-shape as in NAME=1,224,224,3");
    options.inputShapes.push_back(*shape);
  }
  options.outputs.assign(flags.outputs.begin(), flags.outputs.end());
  options.tags.assign(flags.tags.begin(), flags.tags.end());
  options.udoFiles.assign(flags.udoFiles.begin(), flags.udoFiles.end());
  options.customOpLibraries.assign(flags.customOpLibraries.begin(),
                                   flags.customOpLibraries.end());
  options.signature = flags.signature;
  options.showUnconsumedNodes = flags.showUnconsumedNodes;
  OwningOpRef<ModuleOp> module = import(file, context, options);
  if (!module || failed(verify(*module)))
    return failure();
  // The locations are the nodes' names, so they are always printed.
  module->print(os, OpPrintingFlags().enableDebugInfo().assumeVerified());
  return success();
}

/// MLIR's own registration would parse the file without decoding it.
static LogicalResult
exportModule(const Flags &flags,
             const std::shared_ptr<llvm::SourceMgr> &sources, raw_ostream &os,
             MLIRContext *context) {
  const llvm::MemoryBuffer &source =
      *sources->getMemoryBuffer(sources->getMainFileID());
  if (failed(refuseForeignFile(source, context)))
    return failure();
  std::shared_ptr<llvm::SourceMgr> decoded = sources;
  // So that an error quotes the line as it was parsed.
  std::optional<SourceMgrDiagnosticHandler> printer;
  if (auto text = decodeMLIR(source); text->getBuffer() != source.getBuffer()) {
    decoded = std::make_shared<llvm::SourceMgr>();
    decoded->AddNewSourceBuffer(std::move(text), SMLoc());
    printer.emplace(*decoded, context);
  }
  ScopedDiagnosticHandler escaper(context, escapeDiagnostic);
  DialectRegistry registry;
  registry.insert<func::FuncDialect, graph::GraphDialect>();
  func::registerInlinerExtension(registry);
  context->appendDialectRegistry(registry);
  OwningOpRef<ModuleOp> module = parseWithinLimits(decoded, context);
  auto file = module ? exportTFLite(*module, {flags.narrowFloat64}) : nullptr;
  if (file)
    os << file->getBuffer();
  return success(file != nullptr);
}

/// Puts `replacement` in the place of the path after `-o`, and returns that.
static std::optional<std::string> swapOutput(MutableArrayRef<std::string> words,
                                             const std::string &replacement) {
  for (size_t i = 1; i < words.size() && words[i] != "--"; ++i) {
    auto [flag, path] = StringRef(words[i]).split('=');
    if (flag != "-o" && flag != "--o")
      continue;
    if (flag == words[i] && i + 1 < words.size() && words[i + 1] != "-")
      return std::exchange(words[i + 1], replacement);
    if (std::string given = path.str(); !given.empty() && given != "-") {
      words[i] = "-o=" + replacement;
      return given;
    }
  }
  return std::nullopt;
}

/// Runs MLIR's main, which can't be given a stream, on a file in memory.
static LogicalResult runMain(std::vector<std::string> words) {
  int memory = memfd_create("output", MFD_CLOEXEC);
  std::string staging = "/proc/self/fd/" + std::to_string(memory);
  std::optional<std::string> output;
  if (llvm::sys::fs::exists(staging))
    output = swapOutput(words, staging);
  // It also opens its input as a file, so it can't be given a folder.
  for (std::string &word : llvm::drop_begin(words))
    for (const char *name : {"/saved_model.pb", "/saved_model.pbtxt"})
      if (llvm::sys::fs::exists(word + name))
        word += name;
  SmallVector<char *> argv =
      llvm::map_to_vector(words, [](std::string &word) { return word.data(); });
  if (failed(mlirTranslateMain(static_cast<int>(argv.size()), argv.data(),
                               "xlakit's translator")))
    return failure();
  if (!output)
    return success();
  auto result = llvm::MemoryBuffer::getFile(staging);
  return result ? writeOutput(*output, (*result)->getBuffer())
                : printError(result.getError().message());
}

int main(int argc, char **argv) {
  if (asksForHelp(argc, argv)) {
    llvm::outs() << kHelp;
    return 0;
  }
  Flags flags;
  auto add = [&](StringRef name, StringRef description, Importer import) {
    TranslateRegistration registration(
        name, description,
        std::bind_front(translate, import, std::cref(flags)));
  };
  add("tflite-to-mlir", "Import a .tflite model",
      [](const File &file, MLIRContext *context, const ImportOptions &options) {
        return importTFLite(file, context, options);
      });
  add("graphdef-to-mlir", "Import a GraphDef, binary or text",
      [](const File &file, MLIRContext *context, const ImportOptions &options) {
        return importGraphDef(*file, context, options);
      });
  add("savedmodel-to-mlir", "Import a SavedModel",
      [](const File &file, MLIRContext *context, const ImportOptions &options) {
        return importSavedModel(file->getBufferIdentifier(), context, options);
      });
  TranslateRegistration exporter(
      "mlir-to-tflite", "Export the graph dialect as a .tflite model",
      std::bind_front(exportModule, std::cref(flags)));
  return failed(runMain({argv, argv + argc}));
}
