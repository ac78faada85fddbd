//===- StandardMain.cpp - What MLIR's mains leave undone ------------------===//

#include "StandardMain.h"

#include "Text.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

LogicalResult xlakit::printError(const Twine &message) {
  llvm::errs() << "error: " << message << "\n";
  return failure();
}

LogicalResult
xlakit::writeOutput(const xlart::OutputWriter &writer, const std::string &path,
                    function_ref<LogicalResult(raw_ostream &)> produce) {
  if (path == "-")
    return produce(llvm::outs());
  std::string content;
  llvm::raw_string_ostream stream(content);
  if (failed(produce(stream)))
    return failure();
  std::string problem = writer.write(path, content);
  return problem.empty() ? success() : printError(problem);
}

/// Keeps the lines, since a message may hold IR.
static std::string escapeLines(StringRef text) {
  return llvm::join(llvm::map_to_vector(llvm::split(text, '\n'), xlart::escape),
                    "\n");
}

LogicalResult xlakit::escapeDiagnostic(Diagnostic &diagnostic) {
  Diagnostic escaped(diagnostic.getLocation(), diagnostic.getSeverity());
  escaped << escapeLines(diagnostic.str());
  for (const Diagnostic &note : diagnostic.getNotes())
    escaped.attachNote(note.getLocation()) << escapeLines(note.str());
  diagnostic = std::move(escaped);
  return failure();
}
