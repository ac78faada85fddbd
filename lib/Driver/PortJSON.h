//===- PortJSON.h - Names and tensors as JSON -------------------*- C++ -*-===//

#ifndef XLAKIT_DRIVER_PORTJSON_H
#define XLAKIT_DRIVER_PORTJSON_H

#include "Dialect/Graph/Dim.h"
#include "Dialect/Graph/Signature.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "llvm/Support/JSON.h"

namespace mlir::xlakit {

/// A model's names are bytes, but JSON's strings are not.
inline std::string toUTF8(StringRef text) {
  return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
}

inline llvm::json::Object toJSON(const graph::Port &port) {
  llvm::json::Array shape;
  for (int64_t size : port.type.getShape())
    shape.push_back(graph::Dim::fromStatic(size).getConstant());
  Type element = port.type.getElementType();
  llvm::json::Object object{{"name", toUTF8(port.name)},
                            {"dtype", graph::getNumPyName(element)},
                            {"shape", std::move(shape)}};
  if (!port.alias.empty())
    object["alias"] = toUTF8(port.alias);
  if (auto quantized = dyn_cast<quant::UniformQuantizedType>(element)) {
    object["scale"] = quantized.getScale();
    object["zero_point"] = quantized.getZeroPoint();
  }
  return object;
}

} // namespace mlir::xlakit

#endif // XLAKIT_DRIVER_PORTJSON_H
