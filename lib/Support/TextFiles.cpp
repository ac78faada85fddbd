//===- TextFiles.cpp - Text as people save it -----------------------------===//

#include "Support/TextFiles.h"

#include "Text.h"

#include "llvm/ADT/StringRef.h"

using namespace mlir;

std::string xlakit::decodeText(StringRef content) {
  std::optional<std::string> text = xlart::decodeText(content);
  return text ? *std::move(text) : content.str();
}
