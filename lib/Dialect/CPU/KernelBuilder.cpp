//===- KernelBuilder.cpp - Shared by the kernel generators ----------------===//

#include "Dialect/CPU/KernelBuilder.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/AffineExprVisitor.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::cpu;

//===----------------------------------------------------------------------===//
// Buffers
//===----------------------------------------------------------------------===//

/// Returns the weight of each dimension in `expr`, then its constant term.
static std::optional<SmallVector<int64_t>> getWeights(AffineExpr expr,
                                                      unsigned dims) {
  SimpleAffineExprFlattener flattener(dims, 0);
  if (!expr.isPureAffine() || failed(flattener.walkPostOrder(expr)) ||
      flattener.numLocals != 0)
    return std::nullopt;
  return llvm::to_vector(flattener.operandExprStack.back());
}

bool cpu::isLinear(AffineMap map) {
  return map.getNumSymbols() == 0 &&
         llvm::all_of(map.getResults(), [&](AffineExpr expr) {
           return getWeights(expr, map.getNumDims()).has_value();
         });
}

Buffer Buffer::through(AffineMap map) const {
  Buffer view{memory, offset, {}, Shape(map.getNumDims(), 0)};
  for (auto [expr, stride] : llvm::zip_equal(map.getResults(), strides)) {
    SmallVector<int64_t> weights = getWeights(expr, map.getNumDims()).value();
    view.offset = view.offset + stride * weights.pop_back_val();
    for (auto [total, weight] : llvm::zip_equal(view.strides, weights))
      total = total + stride * weight;
  }
  return view;
}

SmallVector<int64_t> cpu::collapseLoops(Shape &sizes,
                                        MutableArrayRef<Buffer> buffers,
                                        ArrayRef<int64_t> keys) {
  SmallVector<int64_t> kept(keys);
  for (size_t loop = sizes.size(); loop-- > 0;) {
    size_t inner = loop + 1;
    auto isContinuous = [&](const Buffer &buffer) {
      Dim outerStride = buffer.strides[loop],
          innerStride = buffer.strides[inner];
      if (innerStride.is(0) || innerStride.is(1))
        return outerStride.is(innerStride * sizes[inner]);
      return innerStride.getConstant() && sizes[inner].getConstant() &&
             outerStride.is(innerStride * sizes[inner]);
    };
    if (!sizes[loop].is(1)) {
      if (inner == sizes.size() || kept[loop] != kept[inner] ||
          !llvm::all_of(buffers, isContinuous))
        continue;
      sizes[inner] = sizes[loop] * sizes[inner];
    }
    sizes.erase(sizes.begin() + loop);
    kept.erase(kept.begin() + loop);
    for (Buffer &buffer : buffers)
      buffer.strides.erase(buffer.strides.begin() + loop);
  }
  return kept;
}

//===----------------------------------------------------------------------===//
// KernelBuilder
//===----------------------------------------------------------------------===//

KernelBuilder::KernelBuilder(Operation *op) : IndexBuilder(op) {
  ArrayRef<BlockArgument> share = op->getBlock()->getArguments().take_back(2);
  part = toDim(share[0]);
  parts = toDim(share[1]);
}

Buffer KernelBuilder::getBuffer(Value memref) {
  auto metadata = memref::ExtractStridedMetadataOp::create(*this, memref);
  Buffer buffer{nullptr, toDim(metadata.getConstifiedMixedOffset()),
                toDims(metadata.getConstifiedMixedSizes()),
                toDims(metadata.getConstifiedMixedStrides())};
  // Spelling dense strides as products lets dynamic loops collapse.
  if (cast<MemRefType>(memref.getType()).getLayout().isIdentity())
    for (size_t dim = buffer.sizes.size(); dim-- > 1;)
      buffer.strides[dim - 1] = buffer.strides[dim] * buffer.sizes[dim];
  Dim extent = buffer.offset + dot(buffer.sizes, buffer.strides) + 1;
  buffer.memory = memref::ReinterpretCastOp::create(
      *this,
      MemRefType::get({ShapedType::kDynamic}, getElementTypeOrSelf(memref)),
      metadata.getBaseBuffer(), getIndexAttr(0),
      {OpFoldResult(toIndex(extent))}, toMixed({1}));
  return buffer;
}

std::pair<Dim, Dim> KernelBuilder::getShare(Dim tasks) {
  return {tasks * part / parts, tasks * (part + 1) / parts};
}

Value KernelBuilder::load(const Buffer &buffer, Dim at, int64_t width,
                          Dim stride) {
  if (width == 1 || stride.is(0))
    return memref::LoadOp::create(*this, buffer.memory,
                                  toIndex(buffer.offset + at));
  auto type = VectorType::get(width, getElementTypeOrSelf(buffer.memory));
  if (stride.is(1))
    return vector::LoadOp::create(*this, type, buffer.memory,
                                  toIndex(buffer.offset + at));
  SmallVector<Value> lanes;
  for (int64_t lane = 0; lane < width; ++lane)
    lanes.push_back(load(buffer, at + stride * lane));
  return vector::FromElementsOp::create(*this, type, lanes);
}

void KernelBuilder::store(Value value, const Buffer &buffer, Dim at,
                          int64_t width, Dim stride) {
  value = widen(value, width);
  if (width == 1)
    memref::StoreOp::create(*this, value, buffer.memory,
                            toIndex(buffer.offset + at));
  else if (stride.is(1))
    vector::StoreOp::create(*this, value, buffer.memory,
                            toIndex(buffer.offset + at));
  else
    for (int64_t lane = 0; lane < width; ++lane)
      store(vector::ExtractOp::create(*this, value, lane), buffer,
            at + stride * lane, 1, 1);
}

Value KernelBuilder::widen(Value value, int64_t width) {
  if (width == 1 || isa<VectorType>(value.getType()))
    return value;
  return vector::BroadcastOp::create(
      *this, VectorType::get(width, value.getType()), value);
}

Value KernelBuilder::narrow(Value vector, int64_t width) {
  auto type = dyn_cast<VectorType>(vector.getType());
  if (!type || type.getNumElements() == width)
    return vector;
  if (width == 1)
    return vector::ExtractOp::create(*this, vector, int64_t{0});
  return vector::ShuffleOp::create(*this, vector, vector,
                                   llvm::to_vector(llvm::seq(width)));
}

Value KernelBuilder::multiplyAdd(Value a, Value b, Value sum) {
  if (auto type = dyn_cast<VectorType>(sum.getType()))
    return vector::FMAOp::create(*this, widen(a, type.getNumElements()),
                                 widen(b, type.getNumElements()), sum);
  return arith::AddFOp::create(*this, sum, arith::MulFOp::create(*this, a, b));
}

//===----------------------------------------------------------------------===//
// Epilogue
//===----------------------------------------------------------------------===//

Epilogue::Epilogue(KernelBuilder &builder, KernelOp op)
    : b(builder), body(op.getEpilogue().front()) {
  buffers.push_back(b.getBuffer(op.getOutput()));
  for (auto [extra, map] :
       llvm::zip_equal(OperandRange(op.getExtrasMutable()),
                       op.getMaps().getAsValueRange<AffineMapAttr>()))
    buffers.push_back(b.getBuffer(extra).through(map));
  pixelSizes = buffers[0].sizes;
  channels = pixelSizes.pop_back_val().toStatic();
  for (Buffer &buffer : buffers)
    channelStrides.push_back(buffer.strides.pop_back_val());
}

Shape Epilogue::locate(ArrayRef<Dim> indices) const {
  return llvm::map_to_vector<4>(buffers, [&](const Buffer &buffer) {
    return dot(indices, buffer.strides);
  });
}

void Epilogue::emit(Value sum, ArrayRef<Dim> pixel, Dim channel,
                    int64_t width) {
  auto place = [&](size_t i) { return pixel[i] + channel * channelStrides[i]; };
  SmallVector<Value> arguments = {b.narrow(sum, width)};
  for (size_t i = 1; i < buffers.size(); ++i)
    arguments.push_back(b.load(buffers[i], place(i), width, channelStrides[i]));
  Value result = b.emitBody(body, arguments, width)[0];
  b.store(result, buffers[0], place(0), width, channelStrides[0]);
}
