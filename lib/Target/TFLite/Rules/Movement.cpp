//===- Movement.cpp - Operators that rearrange a tensor -------------------===//

#include "Dialect/Graph/Idioms.h"
#include "Support/QuantizedForms.h"
#include "Target/TFLite/Rules/Rules.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::graph;
using namespace mlir::xlakit::tflite;
using enum BuiltinOperator;

/// Returns a stored shape for the batch that the model now has.
static Value followBatch(OpReader &r, SmallVector<int64_t> shape) {
  RankedTensorType type = getTensorType(r[0]);
  SmallVector<int64_t> stored = r.getStoredShape(0);
  bool hasWildcard = llvm::is_contained(shape, -1);
  // The batch may lie in the first dimension together with others.
  bool leads = r.hasNewBatch(0) ||
               (!stored.empty() && std::ssize(stored) == type.getRank() &&
                stored[0] != type.getDimSize(0) &&
                ArrayRef(stored).drop_front() == type.getShape().drop_front());
  if (leads && !shape.empty() && shape[0] == 1) {
    Dim rest = getProduct(Shape(ArrayRef(shape))) * -1;
    if (hasWildcard && r.hasNewBatch(0))
      return r[0].join({r[0].size(0), r[0].ints(ArrayRef(shape).drop_front())});
    llvm::replace(
        shape, int64_t{-1},
        (getProduct(Shape(ArrayRef(stored))) / max(rest, 1)).toStatic());
    shape[0] = -1;
    return r.ints(shape);
  }
  bool fits =
      hasWildcard
          ? !leads || shape[0] == -1
          : type.hasStaticShape() &&
                getProduct(Shape(ArrayRef(shape))).is(type.getNumElements());
  r.require(fits, "this RESHAPE to " + toString(Shape(ArrayRef(shape))) +
                      " has batch 1 built in, and does not show which "
                      "dimension that is; keep "
                      "the batch at 1, or cut the model here with --out-node");
  return r.ints(shape);
}

static Value readReshape(OpReader &r) {
  SmallVector<int64_t> shape =
      integers(r.getOptions<ReshapeOptions>().new_shape());
  // Early converters wrote a scalar's shape so.
  if (shape == ArrayRef<int64_t>{0})
    shape.clear();
  if (Value given = r.getOptionalInput(1); given && getRank(given) == 1) {
    if (!r.newBatch || !r.isStored(1))
      return r.make<ReshapeOp>(r.inputs[0], given);
    shape = r.getConstantInts(given, "the shape");
  }
  return r.make<ReshapeOp>(r.inputs[0],
                           r.newBatch ? followBatch(r, shape) : r.ints(shape));
}

static Value readExpandDims(OpReader &r) {
  int64_t axis = r.resolveAxis(r.getConstantInt(r.inputs[1], "the axis"),
                               getRank(r.inputs[0]) + 1);
  return r.make<ExpandDimsOp>(r.inputs[0], ArrayRef(axis));
}

static Value readTranspose(OpReader &r) {
  SmallVector<int64_t> permutation =
      r.getConstantInts(r.inputs[1], "the permutation");
  for (int64_t &axis : permutation)
    axis = r.resolveAxis(axis, getRank(r.inputs[0]));
  return r.make<TransposeOp>(r.inputs[0], permutation);
}

static Value readConcatenation(OpReader &r) {
  for (Value &input : r.inputs) {
    Type element = getElementTypeOrSelf(input);
    if (!isQuantized(input) || element == r.outputElements[0])
      continue;
    input = r.emit<QuantizeOp>(input);
    auto rescale = input.getDefiningOp<QuantizeOp>();
    if (rescale && isUnsigned(element) && isUnsigned(r.outputElements[0]))
      rescale->setAttr(kConcatRescaleAttr, r.getUnitAttr());
  }
  return activate<ConcatenationOptions>(
      r, r.concat(r.inputs, r.getOptions<ConcatenationOptions>().axis()));
}

static Value readPad(OpReader &r) {
  Value value = r.getOptionalInput(2);
  return r.make<PadOp>(r.inputs[0], r.inputs[1],
                       value ? r.reshape(value, {}) : nullptr);
}

static Value readMirrorPad(OpReader &r) {
  bool reflects =
      r.getOptions<MirrorPadOptions>().mode() == MirrorPadMode::REFLECT;
  return r.make<MirrorPadOp>(r.inputs[0], r.inputs[1],
                             reflects ? MirrorMode::Reflect
                                      : MirrorMode::Symmetric);
}

static Value readZerosLike(OpReader &r) {
  return buildFullLike(r, r.inputs[0], 0);
}

void tflite::addMovementRules(RuleTable &t) {
  t.add(SHAPE, 1, readUnary<ShapeOp>);
  t.add(RANK, 1, [](OpReader &r) {
    return r.reshape(r.ints(getRank(r.inputs[0])), {});
  });
  t.add(RESHAPE, 1, readReshape);
  t.add(EXPAND_DIMS, 2, readExpandDims);
  t.add(SQUEEZE, 1, [](OpReader &r) {
    return buildSqueeze(
        r, r.inputs[0],
        integers(r.getOptions<SqueezeOptions>().squeeze_dims()));
  });
  t.add(TRANSPOSE, 2, readTranspose);
  t.add(REVERSE_V2, 2, [](OpReader &r) {
    return r.make<ReverseOp>(
        r.inputs[0], r.resolveAxes(r.getConstantInts(r.inputs[1], "the axes"),
                                   getRank(r.inputs[0])));
  });
  t.add(SPACE_TO_DEPTH, 1, [](OpReader &r) {
    return buildSpaceToDepth(r, r.inputs[0],
                             r.getOptions<SpaceToDepthOptions>().block_size());
  });
  t.add(DEPTH_TO_SPACE, 1, [](OpReader &r) {
    return buildDepthToSpace(r, r.inputs[0],
                             r.getOptions<DepthToSpaceOptions>().block_size());
  });

  t.add(CONCATENATION, OpRule::kVariadic, readConcatenation);
  t.add(PACK, OpRule::kVariadic, [](OpReader &r) {
    return r.stack(r.inputs, r.getOptions<PackOptions>().axis());
  });
  t.add(PAD, 2, readPad);
  t.add(PADV2, 2, readPad);
  t.add(MIRROR_PAD, 2, readMirrorPad);
  t.add(TILE, 2, readBinary<TileOp>);
  t.add(BROADCAST_TO, 2, readBinary<BroadcastToOp>);
  t.add(BROADCAST_ARGS, 2,
        [](OpReader &r) { return broadcastShapes(r[0], r[1]); });
  t.add(FILL, 2, [](OpReader &r) {
    return r.make<BroadcastToOp>(r.inputs[1], r.inputs[0]);
  });
  t.add(ZEROS_LIKE, 1, readZerosLike);

  // A sparse constant is expanded as it is read.
  t.add(DENSIFY, 1, [](OpReader &r) { return r.inputs[0]; });
  for (auto [code, build] : {std::pair{SPACE_TO_BATCH_ND, &buildSpaceToBatch},
                             {BATCH_TO_SPACE_ND, &buildBatchToSpace}})
    t.add(code, 3, [=](OpReader &r) {
      return build(r, r.inputs[0], r.getConstantInts(r.inputs[1], "the block"),
                   r.inputs[2]);
    });
  t.add(SPLIT, 2, [](OpReader &r) {
    return buildSplit(r, r.inputs[1], r.getConstantInt(r.inputs[0], "the axis"),
                      std::ssize(r.outputElements));
  });
  t.add(SPLIT_V, 3, [](OpReader &r) {
    return buildSplit(r, r.inputs[0], r.getConstantInt(r.inputs[2], "the axis"),
                      r.inputs[1], std::ssize(r.outputElements));
  });
  t.add(UNPACK, 1, [](OpReader &r) {
    return buildUnstack(r, r.inputs[0], r.getOptions<UnpackOptions>().axis(),
                        std::ssize(r.outputElements));
  });
}
