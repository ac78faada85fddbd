//===- TextFiles.cpp - Text as people save it -----------------------------===//

#include "Support/TextFiles.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/ConvertUTF.h"

using namespace mlir;

static std::string toUTF8(StringRef content) {
  std::string wide = content.str(), text;
  // With no mark, an ASCII first character shows the order.
  if (content.size() >= 2 && (content[0] == '\0') != (content[1] == '\0'))
    wide.insert(0, content[0] == '\0' ? "\xfe\xff" : "\xff\xfe");
  ArrayRef<char> bytes(wide.data(), wide.size());
  if (llvm::hasUTF16ByteOrderMark(bytes) &&
      llvm::convertUTF16ToUTF8String(bytes, text))
    return text;
  content.consume_front("\xef\xbb\xbf");
  return content.str();
}

std::string xlakit::decodeText(StringRef content) {
  std::string text = toUTF8(content);
  // Where a carriage return alone ends each line, a comment would never end.
  if (!StringRef(text).contains('\n'))
    llvm::replace(text, '\r', '\n');
  return text;
}
