//===- Variables.cpp - A model's state, as it is read ---------------------===//

#include "Target/TFLite/Variables.h"

#include "Dialect/Graph/Signature.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::graph;
using namespace mlir::xlakit::tflite;

Value Variables::getHandle(GraphBuilder &b, StringRef container,
                           StringRef name) {
  auto [entry, isNew] =
      numbers.try_emplace({container.str(), name.str()}, variables.size());
  if (isNew)
    variables.push_back({name.empty() ? "variable" : name.str(), nullptr});
  return b.splat(b.getI32Type(), static_cast<double>(entry->second));
}

VariableOp Variables::find(GraphBuilder &b, Value handle,
                           RankedTensorType type) {
  size_t number = b.getConstantInt(handle, "the variable's handle");
  if (!b.require(number < variables.size(),
                 "its first input is no variable's handle") ||
      !b.require(type != nullptr, "the variable's type can't be read"))
    return nullptr;
  auto &[name, variable] = variables[number];
  if (!variable && b.require(type.hasStaticShape(),
                             "a variable needs a static shape, but this is " +
                                 describe(type))) {
    OpBuilder detached(b.getContext());
    variable = VariableOp::create(detached, NameLoc::get(b.getStringAttr(name)),
                                  name, type, nullptr);
    symbols.insert(variable, symbols.getOp()->getRegion(0).front().begin());
  }
  return variable;
}

/// LiteRT copies the stored integers, whatever their scales.
static Value reinterpret(GraphBuilder &b, Value value, Type element) {
  return isQuantized(value) && isa<quant::QuantizedType>(element)
             ? b.makeAs<BitcastOp>(element, value)
             : value;
}

Value Variables::read(GraphBuilder &b, Value handle,
                      RankedTensorType declared) {
  VariableOp variable = find(b, handle, declared);
  if (!variable)
    return handle;
  Value value =
      isInitializing
          ? b.constant(variable.getTensorType(), variable.getFirstValue())
          : ReadOp::create(b, variable.getType(), variable.getSymName());
  return reinterpret(b, value, declared.getElementType());
}

void Variables::write(GraphBuilder &b, Value handle, Value value) {
  VariableOp variable = find(b, handle, getTensorType(value));
  if (!variable)
    return;
  value = reinterpret(b, value, variable.getTensorType().getElementType());
  if (!b.require(
          joinTypes(variable.getType(), value.getType()) == value.getType(),
          "a variable must keep its type, " + describe(variable.getType()) +
              ", but gets " + describe(value.getType())))
    return;
  if (!isInitializing) {
    WriteOp::create(b, variable.getSymName(), value);
    return;
  }
  auto constant = value.getDefiningOp<ConstantOp>();
  if (b.require(constant, "CALL_ONCE may only assign constants"))
    variable.setInitialAttr(constant.getValue());
}

void Variables::initialize(function_ref<void()> build) {
  llvm::SaveAndRestore initializing(isInitializing, true);
  build();
}
