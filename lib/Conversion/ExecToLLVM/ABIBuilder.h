//===- ABIBuilder.h - Builds code against the runtime's ABI -----*- C++ -*-===//

#ifndef XLAKIT_CONVERSION_EXECTOLLVM_ABIBUILDER_H
#define XLAKIT_CONVERSION_EXECTOLLVM_ABIBUILDER_H

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"

namespace mlir::xlakit {

/// Builds LLVM ops in the midst of others. All its integers are i64, and it
/// bridges types with casts that upstream's conversions later cancel.
class ABIBuilder : public ImplicitLocOpBuilder {
public:
  explicit ABIBuilder(ModuleOp module);

  Type getPointerType() { return LLVM::LLVMPointerType::get(getContext()); }
  Value integer(int64_t value);
  Value offset(Value pointer, int64_t bytes);
  Value load(Type type, Value pointer, int64_t bytes);
  void store(Value value, Value pointer, int64_t bytes);

  Value toLLVM(Value value);
  Value fromLLVM(Value value, Type type);
  Type convertType(Type type) { return converter.convertType(type); }

  /// Returns the dense buffer at `data`.
  Value makeBuffer(MemRefType type, Value data, ValueRange dynamicSizes = {});

  /// A kernel's argument is passed as the words that its type leaves open.
  SmallVector<Value> splitArgument(Value argument);
  Value joinArgument(Type type, function_ref<Value(Type)> nextWord);

  /// Returns the address of an `abi::Site` for the current location.
  Value getSite(StringRef text);
  /// Returns the address of the bytes of a blob.
  Value getWeights(DenseResourceElementsAttr weights);

private:
  LLVM::GlobalOp addGlobal(Type type, Attribute value, int64_t alignment);
  LLVM::GlobalOp getString(StringRef text);

  ModuleOp module;
  LLVMTypeConverter converter;
  llvm::StringMap<LLVM::GlobalOp> strings;
  DenseMap<std::pair<Operation *, Operation *>, LLVM::GlobalOp> sites;
  DenseMap<void *, LLVM::GlobalOp> blobs;
  int64_t globalCount = 0;
};

} // namespace mlir::xlakit

#endif // XLAKIT_CONVERSION_EXECTOLLVM_ABIBUILDER_H
