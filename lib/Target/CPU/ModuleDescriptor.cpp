//===- ModuleDescriptor.cpp - The tables that the loader reads ------------===//

#include "Dialect/Graph/GraphOps.h"
#include "ModuleABI.h"
#include "Target/CPU/Backend.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace mlir;
using namespace mlir::xlakit;
using llvm::Constant;

static XlakitType getRuntimeType(Type element) {
  return llvm::StringSwitch<XlakitType>(graph::getNumPyName(element))
      .Case("bool", XLAKIT_BOOL)
      .Case("int8", XLAKIT_INT8)
      .Case("int16", XLAKIT_INT16)
      .Case("int32", XLAKIT_INT32)
      .Case("int64", XLAKIT_INT64)
      .Case("uint8", XLAKIT_UINT8)
      .Case("uint16", XLAKIT_UINT16)
      .Case("uint32", XLAKIT_UINT32)
      .Case("uint64", XLAKIT_UINT64)
      .Case("float16", XLAKIT_FLOAT16)
      .Case("float32", XLAKIT_FLOAT32)
      .Case("float64", XLAKIT_FLOAT64)
      .Case("bfloat16", XLAKIT_BFLOAT16);
}

namespace {

/// Each method lists the fields of the struct of its name, in order.
class DescriptorBuilder {
public:
  explicit DescriptorBuilder(llvm::Module &module)
      : module(module), b(module.getContext()) {}

  Constant *getModule(ArrayRef<graph::Signature> signatures,
                      const CPUDescription &cpu, int64_t arenaBytes) {
    SmallVector<Constant *> entries;
    for (auto [i, signature] : llvm::enumerate(signatures))
      entries.push_back(getStruct(
          {getSignature(signature), module.getFunction(getEntryName(i))}));
    return getStruct({getString(llvm::join(cpu.features, ",")),
                      getArray(entries), b.getInt64(entries.size()),
                      b.getInt64(arenaBytes), b.getInt64(0)});
  }

private:
  Constant *getSignature(const graph::Signature &signature) {
    auto getPorts = [&](ArrayRef<graph::Port> ports) {
      return getArray(llvm::map_to_vector(
          ports, [&](auto &port) { return getPort(port); }));
    };
    return getStruct({getString(signature.name), getPorts(signature.inputs),
                      getPorts(signature.outputs),
                      b.getInt32(signature.inputs.size()),
                      b.getInt32(signature.outputs.size())});
  }

  Constant *getPort(const graph::Port &port) {
    SmallVector<Constant *> dims;
    for (int64_t size : port.type.getShape())
      dims.push_back(b.getInt64(ShapedType::isDynamic(size) ? -1 : size));
    Type element = port.type.getElementType();
    auto quantized = dyn_cast<quant::UniformQuantizedType>(element);
    return getStruct(
        {getString(port.name), getString(port.alias), getArray(dims),
         b.getInt32(dims.size()), b.getInt32(getRuntimeType(element)),
         llvm::ConstantFP::get(b.getDoubleTy(),
                               quantized ? quantized.getScale() : 0),
         b.getInt64(quantized ? quantized.getZeroPoint() : 0)});
  }

  Constant *getStruct(ArrayRef<Constant *> fields) {
    return llvm::ConstantStruct::getAnon(module.getContext(), fields);
  }
  Constant *getString(StringRef text) {
    return b.CreateGlobalString(text, "", 0, &module);
  }
  /// Returns the address of `elements`, which have one type.
  Constant *getArray(ArrayRef<Constant *> elements) {
    Constant *content = getStruct(elements);
    return new llvm::GlobalVariable(module, content->getType(),
                                    /*isConstant=*/true,
                                    llvm::GlobalValue::PrivateLinkage, content);
  }

  llvm::Module &module;
  llvm::IRBuilder<> b;
};

} // namespace

std::string xlakit::getEntryName(size_t index) {
  return "xlakit.entry" + std::to_string(index);
}

void xlakit::addModuleDescriptor(llvm::Module &module,
                                 ArrayRef<graph::Signature> signatures,
                                 const CPUDescription &cpu,
                                 int64_t arenaBytes) {
  for (llvm::GlobalValue &global : module.global_values())
    if (!global.isDeclaration() && !global.hasLocalLinkage())
      global.setLinkage(llvm::GlobalValue::InternalLinkage);
  Constant *descriptor =
      DescriptorBuilder(module).getModule(signatures, cpu, arenaBytes);
  new llvm::GlobalVariable(module, descriptor->getType(), /*isConstant=*/true,
                           llvm::GlobalValue::ExternalLinkage, descriptor,
                           xlart::abi::kModuleSymbol);

  xlart::abi::Note fields;
  Constant *bytes = llvm::ConstantDataArray::getString(
      module.getContext(),
      {reinterpret_cast<const char *>(&fields), sizeof fields},
      /*AddNull=*/false);
  auto *note =
      new llvm::GlobalVariable(module, bytes->getType(), /*isConstant=*/true,
                               llvm::GlobalValue::PrivateLinkage, bytes);
  note->setSection(".note.xlakit");
  note->setAlignment(llvm::Align::Of<xlart::abi::Note>());
  llvm::appendToCompilerUsed(module, note);
}
