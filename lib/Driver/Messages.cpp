//===- Messages.cpp - Diagnostics as short messages -----------------------===//

#include "Driver/Messages.h"

#include "Text.h"

using namespace mlir;
using namespace mlir::xlakit;

static std::string describe(Location loc) {
  if (SmallVector<StringRef> names = graph::getNodeNames(loc); !names.empty())
    return "node " + xlart::quote(names.front()) + ": ";
  if (auto place = loc->findInstanceOf<FileLineColLoc>())
    return xlart::escape(place.getFilename().strref()) + ":" +
           std::to_string(place.getLine()) + ":" +
           std::to_string(place.getColumn()) + ": ";
  return "";
}

/// A type with a scale for each channel can fill a screen.
static std::string shorten(const Diagnostic &diagnostic) {
  constexpr size_t kMaxLength = 1000;
  std::string text = diagnostic.str();
  return xlart::escape(text.substr(0, kMaxLength)) +
         (text.size() > kMaxLength ? "..." : "");
}

MessageCollector::MessageCollector(MLIRContext *context,
                                   Model::Listener listener)
    : listener(std::move(listener)),
      handler(context, [this](Diagnostic &diagnostic) { handle(diagnostic); }) {
}

void MessageCollector::handle(Diagnostic &diagnostic) {
  constexpr size_t kMaxErrorNotes = 9;
  bool isError = diagnostic.getSeverity() == DiagnosticSeverity::Error;
  std::string text = describe(diagnostic.getLocation()) + shorten(diagnostic);
  for (auto [i, note] : llvm::enumerate(diagnostic.getNotes())) {
    if (isError && i == kMaxErrorNotes)
      break;
    bool isElsewhere = note.getLocation() != diagnostic.getLocation();
    text += "\n  " + (isElsewhere ? describe(note.getLocation()) : "") +
            shorten(note);
  }
  if (isError && error.empty())
    error = text;
  if (!isError && listener)
    listener((diagnostic.getSeverity() == DiagnosticSeverity::Warning
                  ? "warning: "
                  : "note: ") +
             text);
}

absl::Status MessageCollector::getError() const {
  return error.empty() ? absl::InternalError("a pass failed and gave no reason")
                       : absl::InvalidArgumentError(error);
}
