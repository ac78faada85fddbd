//===- ShapeSyntax.cpp - Shapes on the command line -----------------------===//

#include "ShapeSyntax.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <algorithm>

using namespace mlir;
using namespace mlir::xlakit;
using llvm::StringRef;

std::optional<InputShape> xlakit::parseInputShape(std::string name,
                                                  std::string_view dims) {
  InputShape shape{std::move(name), {}};
  llvm::SmallVector<StringRef> words;
  if (StringRef list = StringRef(dims).trim(" []()"); !list.empty())
    list.split(words, ',');
  for (StringRef word : words) {
    int32_t size = -1;
    if (word.trim() != "?" && (word.trim().getAsInteger(10, size) || size < -1))
      return std::nullopt;
    shape.dims.push_back(size);
  }
  return shape;
}

std::optional<InputShape> xlakit::parseInputShape(std::string_view text) {
  size_t equals = text.rfind('=');
  if (equals == text.npos)
    return std::nullopt;
  return parseInputShape(std::string(text.substr(0, equals)),
                         text.substr(equals + 1));
}

std::optional<std::vector<InputShape>>
xlakit::parseInputShapeList(std::string_view text) {
  std::vector<InputShape> shapes;
  for (StringRef rest = StringRef(text).trim(); !rest.empty();) {
    auto [item, next] = rest.split(']');
    auto [name, dims] = item.rsplit(':');
    std::optional<InputShape> shape = parseInputShape(name.str(), dims);
    if (!shape || !dims.ltrim().starts_with('['))
      return std::nullopt;
    std::ranges::replace(shape->dims, 0, -1);
    shapes.push_back(*shape);
    rest = next.ltrim(" ,");
  }
  return shapes;
}
