//===- KernelBuilder.cpp - A kernel's threads and memory ------------------===//

#include "Conversion/VulkanToGPU/KernelBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;

static constexpr int64_t kWordBits = 32, kWordBytes = 4;

KernelBuilder::KernelBuilder(ModuleOp module, const Device &device,
                             int64_t workgroupSize, int64_t workgroups)
    : PositionBuilder(module.getLoc(), OpBuilder::atBlockEnd(module.getBody())),
      device(device) {
  setInsertionPointToEnd(gpu::GPUModuleOp::create(*this, "kernel").getBody());
  auto kernel = gpu::GPUFuncOp::create(*this, "main", getFunctionType({}, {}));
  kernel->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), getUnitAttr());
  kernel->setAttr(
      spirv::getEntryPointABIAttrName(),
      spirv::getEntryPointABIAttr(getContext(),
                                  {static_cast<int32_t>(workgroupSize), 1, 1}));
  function = kernel;
  setInsertionPointToEnd(&kernel.front());
  setInsertionPoint(gpu::ReturnOp::create(*this));

  // The most that every device takes along one axis.
  constexpr int64_t kMaxWorkgroups = 65535;
  grid[1] = llvm::divideCeil(workgroups, kMaxWorkgroups);
  grid[0] = llvm::divideCeil(workgroups, grid[1]);
  using gpu::Dimension;
  workgroup =
      declareIndex(gpu::BlockIdOp::create(*this, Dimension::y), grid[1]) *
      grid[0];
  workgroup =
      workgroup +
      declareIndex(gpu::BlockIdOp::create(*this, Dimension::x), grid[0]);
  thread =
      declareIndex(gpu::ThreadIdOp::create(*this, Dimension::x), workgroupSize);
}

//===----------------------------------------------------------------------===//
// Words
//===----------------------------------------------------------------------===//

static int64_t countWords(Type type) {
  return llvm::divideCeil(type.getIntOrFloatBitWidth(), kWordBits);
}

/// Returns the words in one element of `memory`.
static int64_t countLanes(Value memory) {
  auto vector =
      dyn_cast<VectorType>(cast<MemRefType>(memory.getType()).getElementType());
  return vector ? vector.getNumElements() : 1;
}

static Type getUnit(Builder &b, int64_t lanes) {
  return lanes > 1 ? Type(VectorType::get(lanes, b.getI32Type()))
                   : b.getI32Type();
}

SmallVector<Value> KernelBuilder::toWords(Value element) {
  unsigned bits = element.getType().getIntOrFloatBitWidth();
  Type word = getI32Type();
  element = createOrFold<arith::BitcastOp>(getIntegerType(bits), element);
  if (bits == kWordBits)
    return {element};
  if (bits < kWordBits)
    return {arith::ExtUIOp::create(*this, word, element)};
  Value high = arith::ShRUIOp::create(*this, element,
                                      number(element.getType(), kWordBits));
  return {arith::TruncIOp::create(*this, word, element),
          arith::TruncIOp::create(*this, word, high)};
}

SmallVector<Value> KernelBuilder::pack(ArrayRef<Value> elements) {
  int64_t bits = elements.front().getType().getIntOrFloatBitWidth();
  SmallVector<Value> words;
  for (auto [i, element] : llvm::enumerate(elements)) {
    SmallVector<Value> own = toWords(element);
    int64_t shift = static_cast<int64_t>(i) * bits % kWordBits;
    if (shift == 0) {
      words.append(own);
      continue;
    }
    Value moved = arith::ShLIOp::create(
        *this, own[0], number(getI32Type(), static_cast<double>(shift)));
    words.back() = arith::OrIOp::create(*this, words.back(), moved);
  }
  return words;
}

Value KernelBuilder::fromWords(Type type,
                               function_ref<Value(int64_t)> getWord) {
  unsigned bits = type.getIntOrFloatBitWidth();
  Type integer = getIntegerType(bits);
  Value element = getWord(0);
  if (bits < kWordBits)
    element = arith::TruncIOp::create(*this, integer, element);
  if (bits > kWordBits) {
    Value low = arith::ExtUIOp::create(*this, integer, element);
    Value high = arith::ExtUIOp::create(*this, integer, getWord(1));
    high = arith::ShLIOp::create(*this, high, number(integer, kWordBits));
    element = arith::OrIOp::create(*this, low, high);
  }
  return createOrFold<arith::BitcastOp>(type, element);
}

Value KernelBuilder::loadWord(Value memory, const Position &at) {
  auto loadUnit = [&](const Position &unit) {
    return once(memory.getAsOpaquePointer(), barriers, unit, [&]() -> Value {
      return memref::LoadOp::create(*this, memory, materialize(unit));
    });
  };
  if (countLanes(memory) == 1)
    return loadUnit(at);
  auto [unit, lane] = divide(at, countLanes(memory));
  Value vector = loadUnit(unit);
  if (std::optional<int64_t> known = lane.getConstant())
    return vector::ExtractOp::create(*this, vector, *known);
  return vector::ExtractOp::create(*this, vector, materialize(lane));
}

void KernelBuilder::storeWords(Value memory, const Position &at,
                               ArrayRef<Value> words) {
  int64_t step = countLanes(memory);
  for (int64_t i = 0; i < std::ssize(words); i += step) {
    Value unit =
        step == 1 ? words[i]
                  : vector::FromElementsOp::create(*this, getUnit(*this, step),
                                                   words.slice(i, step));
    memref::StoreOp::create(*this, unit, memory,
                            materialize(divide(at + i, step).first));
  }
}

//===----------------------------------------------------------------------===//
// Storage buffers
//===----------------------------------------------------------------------===//

/// A binding may be seen both as words and as vectors.
Value KernelBuilder::getBuffer(int64_t binding, int64_t lanes) {
  Value &buffer = buffers[{binding, lanes}];
  if (buffer)
    return buffer;
  unsigned position = function.getNumArguments();
  NamedAttribute descriptor(spirv::getInterfaceVarABIAttrName(),
                            spirv::getInterfaceVarABIAttr(/*descriptorSet=*/0,
                                                          binding, std::nullopt,
                                                          getContext()));
  std::ignore = function.insertArgument(
      position, MemRefType::get(ShapedType::kDynamic, getUnit(*this, lanes)),
      getDictionaryAttr(descriptor), getLoc());
  return buffer = function.getArgument(position);
}

Value KernelBuilder::load(Place place, Type type, const Position &at) {
  int64_t bits = type.getIntOrFloatBitWidth();
  Position first = at * countWords(type), part;
  if (bits < kWordBits)
    std::tie(first, part) = divide(at, kWordBits / bits);
  return fromWords(type, [&](int64_t i) -> Value {
    Position position = first + place.offset / kWordBytes + i;
    int64_t lanes = kLanes;
    while (lanes > 1 && !position.getRemainder(lanes))
      lanes /= 2;
    Value word = loadWord(getBuffer(place.binding, lanes), position);
    if (part == 0)
      return word;
    return arith::ShRUIOp::create(
        *this, word,
        createOrFold<arith::IndexCastOp>(word.getType(),
                                         materialize(part * bits)));
  });
}

void KernelBuilder::store(Place place, const Position &at,
                          ArrayRef<Value> elements) {
  Type type = elements.front().getType();
  int64_t bits = type.getIntOrFloatBitWidth(), lanes = kLanes;
  SmallVector<Value> words = pack(elements);
  Position first = bits < kWordBits ? divide(at, kWordBits / bits).first
                                    : at * countWords(type);
  while (std::ssize(words) % lanes != 0 || first.getRemainder(lanes) != 0)
    lanes /= 2;
  storeWords(getBuffer(place.binding, lanes), first + place.offset / kWordBytes,
             words);
}

void KernelBuilder::storeMin(Place place, Value word) {
  memref::AtomicRMWOp::create(*this, arith::AtomicRMWKind::minu, word,
                              getBuffer(place.binding, /*lanes=*/1),
                              materialize(place.offset / kWordBytes));
}

//===----------------------------------------------------------------------===//
// Shared memory
//===----------------------------------------------------------------------===//

Value KernelBuilder::allocateShared(Type type, int64_t count, bool inVectors) {
  // What upstream's conversion maps to the Workgroup storage class.
  constexpr unsigned kWorkgroupSpace = 3;
  int64_t lanes = inVectors ? kLanes : 1;
  InsertionGuard guard(*this);
  setInsertionPointToStart(&function.front());
  return memref::AllocOp::create(
      *this,
      MemRefType::get(count * countWords(type) / lanes, getUnit(*this, lanes),
                      AffineMap(), kWorkgroupSpace));
}

Value KernelBuilder::getScratch(Type type, int64_t count, bool inVectors) {
  Value fresh = allocateShared(type, count, inVectors);
  Value &memory = scratch[inVectors];
  if (!memory)
    return memory = fresh;
  if (cast<MemRefType>(fresh.getType()).getNumElements() >
      cast<MemRefType>(memory.getType()).getNumElements())
    memory.setType(fresh.getType());
  fresh.getDefiningOp()->erase();
  return memory;
}

Value KernelBuilder::loadShared(Value memory, Type type, const Position &at) {
  return fromWords(type, [&](int64_t i) {
    return loadWord(memory, at * countWords(type) + i);
  });
}

void KernelBuilder::storeShared(Value memory, const Position &at,
                                ArrayRef<Value> elements) {
  SmallVector<Value> words;
  for (Value element : elements)
    words.append(toWords(element));
  storeWords(memory, at * countWords(elements.front().getType()), words);
}

void KernelBuilder::barrier() {
  gpu::BarrierOp::create(*this);
  ++barriers;
}
