//===- Harness.cpp - What the fuzzers share -------------------------------===//

#include "Harness.h"

#include "Conversion/Passes.h"
#include "Dialect/Graph/Signature.h"
#include "Transforms/Passes.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <fstream>

namespace mlir::xlakit::fuzz {

[[noreturn]] static void reportFinding(const Twine &what) {
  llvm::errs() << "finding: " << what << "\n";
  std::abort();
}

void checkReader(function_ref<LogicalResult(MLIRContext *)> read) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  std::optional<std::string> error;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    std::string text = diagnostic.str();
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error && !error)
      error = text;
  });
  if (failed(read(&context)) != error.has_value())
    reportFinding(error ? "it went on after the error " + *error
                        : "it failed, and gave no reason");
}

LogicalResult refine(ModuleOp module, ArrayRef<std::string> udoFiles) {
  if (!module)
    return failure();
  {
    ScopedDiagnosticHandler handler(module.getContext(), [](Diagnostic &error) {
      reportFinding("the imported module is not valid: " + error.str());
    });
    std::ignore = verify(module);
  }
  PassManager passes(module.getContext());
  passes.addPass(createTFFunctionalizePass({llvm::to_vector(udoFiles), {}}));
  passes.addPass(createRefineShapesPass());
  return success(succeeded(passes.run(module)) &&
                 succeeded(graph::getSignatures(module)));
}

std::string writeScratchFile(const Twine &name, StringRef content) {
  static const struct Folder {
    Folder() {
      if (llvm::sys::fs::createUniqueDirectory("xlakit-fuzz", path))
        reportFinding("there is no room for a scratch folder");
    }
    ~Folder() { std::ignore = llvm::sys::fs::remove_directories(path); }
    SmallString<128> path;
  } folder;
  std::string path = (folder.path + "/" + name).str();
  std::ignore =
      llvm::sys::fs::create_directories(llvm::sys::path::parent_path(path));
  std::ofstream(path, std::ios::binary) << std::string_view(content);
  return path;
}

size_t finishMutation(StringRef result, uint8_t *data, size_t size,
                      size_t maxSize) {
  if (result.empty() || result.size() > maxSize)
    return LLVMFuzzerMutate(data, size, maxSize);
  return llvm::copy(result, data) - data;
}

int64_t Random::integer() {
  static constexpr int64_t kEdges[] = {INT32_MIN, INT32_MAX, INT64_MIN,
                                       INT64_MAX};
  if (!oneIn(4))
    return static_cast<int64_t>(below(11)) - 2;
  if (oneIn(2))
    return pick(kEdges);
  return (oneIn(4) ? -1 : 1) *
         ((int64_t{1} << below(oneIn(4) ? 63 : 31)) - oneIn(2));
}

double Random::real() {
  static constexpr double kEdges[] = {
      0, -0.0, 1e-45, 1e-20, 0.5, 1e20, 3e38, -3e38, INFINITY, -INFINITY, NAN};
  return oneIn(2) ? pick(kEdges) : static_cast<double>(integer());
}

void Random::mutate(std::string &bytes) {
  size_t size = bytes.size(), width = oneIn(4) ? 8 : 4;
  if (size >= width && !oneIn(4)) {
    int64_t word = oneIn(8) ? std::bit_cast<int32_t>(static_cast<float>(real()))
                            : integer();
    std::memcpy(&bytes[below(size / width) * width], &word, width);
    return;
  }
  bytes.resize(size + 16);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t *>(bytes.data()), size,
                                bytes.size()));
}

} // namespace mlir::xlakit::fuzz
