//===- OpRules.cpp - What each builtin operator means ---------------------===//

#include "Dialect/Graph/Idioms.h"
#include "Target/TFLite/OpReader.h"

#include <map>

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::graph;
using namespace mlir::xlakit::tflite;
using enum BuiltinOperator;

namespace {
struct RuleTable {
  template <typename Read>
  void add(BuiltinOperator code, size_t requiredInputs, Read read) {
    rules[code] = {requiredInputs,
                   [read](OpReader &r) { return SmallVector<Value>{read(r)}; }};
  }

  std::map<BuiltinOperator, OpRule> rules;
};
} // namespace

//===----------------------------------------------------------------------===//
// Elementwise operators
//===----------------------------------------------------------------------===//

template <typename Options>
static Value activate(OpReader &r, Value x) {
  switch (r.getOptions<Options>().fused_activation_function()) {
  case ActivationFunctionType::NONE:
    return x;
  case ActivationFunctionType::RELU:
    return r.clamp(x, 0, std::nullopt);
  case ActivationFunctionType::RELU_N1_TO_1:
    return r.clamp(x, -1, 1);
  case ActivationFunctionType::RELU6:
    return r.clamp(x, 0, 6);
  default:
    // LiteRT's kernels disagree on these: most of them ignore the activation.
    r.require(false, "a fused activation must be a kind of ReLU");
    return x;
  }
}

template <typename OpTy>
static Value readUnary(OpReader &r) {
  return r.emit<OpTy>(r.inputs[0]);
}

template <typename OpTy>
static Value readBinary(OpReader &r) {
  return r.emit<OpTy>(r.inputs[0], r.inputs[1]);
}

template <typename OpTy, typename Options>
static Value readActivatedBinary(OpReader &r) {
  return activate<Options>(r, readBinary<OpTy>(r));
}

static Value readDequantize(OpReader &r) {
  return isQuantized(r.inputs[0]) ? readUnary<DequantizeOp>(r)
                                  : readUnary<CastOp>(r);
}

static Value readAddN(OpReader &r) {
  Value sum = r.inputs[0];
  for (Value term : llvm::drop_begin(r.inputs))
    sum = r.emit<AddOp>(sum, term);
  return sum;
}

static void addElementwiseRules(RuleTable &t) {
  t.add(ABS, 1, readUnary<AbsOp>);
  t.add(CAST, 1, readUnary<CastOp>);
  t.add(CEIL, 1, readUnary<CeilOp>);
  t.add(COS, 1, readUnary<CosOp>);
  t.add(ELU, 1, readUnary<EluOp>);
  t.add(EXP, 1, readUnary<ExpOp>);
  t.add(FLOOR, 1, readUnary<FloorOp>);
  t.add(HARD_SWISH, 1, readUnary<HardSwishOp>);
  t.add(LOG, 1, readUnary<LogOp>);
  t.add(LOGICAL_NOT, 1, readUnary<NotOp>);
  t.add(LOGISTIC, 1, readUnary<LogisticOp>);
  t.add(NEG, 1, readUnary<NegOp>);
  t.add(QUANTIZE, 1, readUnary<QuantizeOp>);
  t.add(ROUND, 1, readUnary<RoundOp>);
  t.add(RSQRT, 1, readUnary<RsqrtOp>);
  t.add(SIGN, 1, readUnary<SignOp>);
  t.add(SIN, 1, readUnary<SinOp>);
  t.add(SQRT, 1, readUnary<SqrtOp>);
  t.add(TANH, 1, readUnary<TanhOp>);
  t.add(DEQUANTIZE, 1, readDequantize);
  t.add(SQUARE, 1,
        [](OpReader &r) { return r.emit<MulOp>(r.inputs[0], r.inputs[0]); });
  t.add(GELU, 1, [](OpReader &r) {
    return r.emit<GeluOp>(r.inputs[0],
                          r.getOptions<GeluOptions>().approximate());
  });
  t.add(LEAKY_RELU, 1, [](OpReader &r) {
    return r.emit<LeakyReluOp>(
        r.inputs[0], APFloat(r.getOptions<LeakyReluOptions>().alpha()));
  });
  auto addClamp = [&](BuiltinOperator code, float low,
                      std::optional<float> high) {
    t.add(code, 1, [=](OpReader &r) {
      return r.emit<ClampOp>(r.inputs[0], r.getF32FloatAttr(low),
                             high ? r.getF32FloatAttr(*high) : nullptr);
    });
  };
  addClamp(RELU, 0, std::nullopt);
  addClamp(RELU6, 0, 6);
  addClamp(RELU_0_TO_1, 0, 1);
  addClamp(RELU_N1_TO_1, -1, 1);

  t.add(ADD, 2, readActivatedBinary<AddOp, AddOptions>);
  t.add(SUB, 2, readActivatedBinary<SubOp, SubOptions>);
  t.add(MUL, 2, readActivatedBinary<MulOp, MulOptions>);
  t.add(DIV, 2, readActivatedBinary<DivOp, DivOptions>);
  t.add(ATAN2, 2, readBinary<Atan2Op>);
  t.add(BITWISE_XOR, 2, readBinary<XorOp>);
  t.add(FLOOR_DIV, 2, readBinary<FloorDivOp>);
  t.add(FLOOR_MOD, 2, readBinary<FloorModOp>);
  t.add(LOGICAL_AND, 2, readBinary<AndOp>);
  t.add(LOGICAL_OR, 2, readBinary<OrOp>);
  t.add(MAXIMUM, 2, readBinary<MaximumOp>);
  t.add(MINIMUM, 2, readBinary<MinimumOp>);
  t.add(POW, 2, readBinary<PowOp>);
  t.add(PRELU, 2, readBinary<PreluOp>);
  t.add(SQUARED_DIFFERENCE, 2, readBinary<SquaredDifferenceOp>);
  t.add(ADD_N, OpRule::kVariadic, readAddN);
  for (auto [code, predicate] : {std::pair{EQUAL, Comparison::EQ},
                                 {NOT_EQUAL, Comparison::NE},
                                 {LESS, Comparison::LT},
                                 {LESS_EQUAL, Comparison::LE},
                                 {GREATER, Comparison::GT},
                                 {GREATER_EQUAL, Comparison::GE}})
    t.add(code, 2, [=](OpReader &r) {
      return r.compare(predicate, r.inputs[0], r.inputs[1]);
    });
  t.add(SELECT, 3, [](OpReader &r) {
    return buildRowSelect(r, r.inputs[0], r.inputs[1], r.inputs[2]);
  });
  t.add(SELECT_V2, 3, [](OpReader &r) {
    return r.select(r.inputs[0], r.inputs[1], r.inputs[2]);
  });
}

//===----------------------------------------------------------------------===//
// Layers and reductions
//===----------------------------------------------------------------------===//

template <typename Options>
static graph::Padding readPadding(OpReader &r) {
  tflite::Padding padding = r.getOptions<Options>().padding();
  r.require(*EnumNamePadding(padding), "the padding must be SAME or VALID");
  return padding == tflite::Padding::SAME ? graph::Padding::Same
                                          : graph::Padding::Valid;
}

template <typename Options>
static SmallVector<int64_t> readStrides(OpReader &r) {
  return {r.getOptions<Options>().stride_h(),
          r.getOptions<Options>().stride_w()};
}

template <typename OpTy, typename Options>
static Value readConv(OpReader &r) {
  const auto &options = r.getOptions<Options>();
  SmallVector<int64_t> dilations = {options.dilation_h_factor(),
                                    options.dilation_w_factor()};
  return activate<Options>(r, r.emit<OpTy>(r.inputs[0], r.inputs[1],
                                           r.getOptionalInput(2),
                                           readPadding<Options>(r),
                                           readStrides<Options>(r), dilations));
}

static Value readTransposeConv(OpReader &r) {
  using Options = TransposeConvOptions;
  return activate<Options>(
      r, r.emit<TransposeConv2DOp>(
             r.inputs[2], r.inputs[1], r.inputs[0], r.getOptionalInput(3),
             readPadding<Options>(r), readStrides<Options>(r)));
}

static Value readFullyConnected(OpReader &r) {
  const auto &options = r.getOptions<FullyConnectedOptions>();
  Value input = r.inputs[0], filter = r.inputs[1], bias = r.getOptionalInput(2);
  r.require(options.weights_format() == 0,
            "shuffled weights are not supported");
  if (!options.keep_num_dims() && getRank(filter) == 2) {
    Value rows = r.ints(-1);
    input = r.make<ReshapeOp>(input, r.concat({rows, r.sizeOf(filter, 1)}));
  }
  if (bias && getRank(bias) != 1)
    bias = r.reshape(bias, -1);
  return activate<FullyConnectedOptions>(r,
                                         r.emit<DenseOp>(input, filter, bias));
}

template <typename OpTy>
static Value readPool(OpReader &r) {
  using Options = Pool2DOptions;
  SmallVector<int64_t> size = {r.getOptions<Options>().filter_height(),
                               r.getOptions<Options>().filter_width()};
  return activate<Options>(r, r.emit<OpTy>(r.inputs[0], size,
                                           readPadding<Options>(r),
                                           readStrides<Options>(r)));
}

template <ResizeMethod Method, typename Options>
static Value readResize(OpReader &r) {
  const auto &options = r.getOptions<Options>();
  return r.emit<ResizeOp>(Method, r.inputs[0], r.inputs[1],
                          options.align_corners(),
                          options.half_pixel_centers());
}

template <ReduceKind Kind>
static Value readReduce(OpReader &r) {
  SmallVector<int64_t> axes = r.resolveAxes(
      r.getConstantInts(r.inputs[1], "the axes"), getRank(r.inputs[0]));
  return r.emit<ReduceOp>(Kind, r.inputs[0], axes,
                          r.getOptions<ReducerOptions>().keep_dims());
}

template <typename OpTy>
static Value readArgReduce(OpReader &r) {
  int64_t axis = r.getConstantInt(r.inputs[1], "the axis");
  return r.emit<OpTy>(r.inputs[0], r.resolveAxis(axis, getRank(r.inputs[0])));
}

static void addLayerRules(RuleTable &t) {
  t.add(CONV_2D, 2, readConv<Conv2DOp, Conv2DOptions>);
  t.add(DEPTHWISE_CONV_2D, 2,
        readConv<DepthwiseConv2DOp, DepthwiseConv2DOptions>);
  t.add(TRANSPOSE_CONV, 3, readTransposeConv);
  t.add(FULLY_CONNECTED, 2, readFullyConnected);
  t.add(BATCH_MATMUL, 2, [](OpReader &r) {
    const auto &options = r.getOptions<BatchMatMulOptions>();
    return r.emit<MatMulOp>(r.inputs[0], r.inputs[1], options.adj_x(),
                            options.adj_y());
  });
  t.add(AVERAGE_POOL_2D, 1, readPool<AvgPoolOp>);
  t.add(MAX_POOL_2D, 1, readPool<MaxPoolOp>);
  t.add(SOFTMAX, 1, [](OpReader &r) {
    return r.emit<SoftmaxOp>(r.inputs[0],
                             APFloat(r.getOptions<SoftmaxOptions>().beta()));
  });
  t.add(LOG_SOFTMAX, 1, [](OpReader &r) {
    return r.emit<LogSoftmaxOp>(r.inputs[0], APFloat(1.0f));
  });
  t.add(RESIZE_BILINEAR, 2,
        readResize<ResizeMethod::Bilinear, ResizeBilinearOptions>);
  t.add(RESIZE_NEAREST_NEIGHBOR, 2,
        readResize<ResizeMethod::Nearest, ResizeNearestNeighborOptions>);

  t.add(SUM, 2, readReduce<ReduceKind::Sum>);
  t.add(MEAN, 2, readReduce<ReduceKind::Mean>);
  t.add(REDUCE_PROD, 2, readReduce<ReduceKind::Prod>);
  t.add(REDUCE_MIN, 2, readReduce<ReduceKind::Min>);
  t.add(REDUCE_MAX, 2, readReduce<ReduceKind::Max>);
  t.add(REDUCE_ALL, 2, readReduce<ReduceKind::Min>);
  t.add(REDUCE_ANY, 2, readReduce<ReduceKind::Max>);
  t.add(CUMSUM, 2, [](OpReader &r) {
    const auto &options = r.getOptions<CumsumOptions>();
    int64_t axis = r.resolveAxis(r.getConstantInt(r.inputs[1], "the axis"),
                                 getRank(r.inputs[0]));
    return r.emit<ScanOp>(ReduceKind::Sum, r.inputs[0], axis,
                          options.exclusive(), options.reverse());
  });
  t.add(TOPK_V2, 2, [](OpReader &r) {
    return buildTopK(r, r.inputs[0], r.inputs[1], r.outputElements.back());
  });
  t.add(ARG_MAX, 2, readArgReduce<ArgMaxOp>);
  t.add(ARG_MIN, 2, readArgReduce<ArgMinOp>);
}

//===----------------------------------------------------------------------===//
// Data movement
//===----------------------------------------------------------------------===//

static Value readReshape(OpReader &r) {
  if (Value shape = r.getOptionalInput(1); shape && getRank(shape) == 1)
    return r.make<ReshapeOp>(r.inputs[0], shape);
  SmallVector<int64_t> shape =
      integers(r.getOptions<ReshapeOptions>().new_shape());
  // Early converters wrote a scalar's shape so.
  if (shape == ArrayRef<int64_t>{0})
    shape.clear();
  return r.reshape(r.inputs[0], shape);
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
  for (Value &input : r.inputs)
    if (isQuantized(input) &&
        getElementTypeOrSelf(input) != r.outputElements[0])
      input = r.emit<QuantizeOp>(input);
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

static Value readStridedSlice(OpReader &r) {
  const auto &options = r.getOptions<StridedSliceOptions>();
  r.require(!options.offset(), "an end that is an offset is not supported");
  SliceMasks masks;
  masks.begin = options.begin_mask();
  masks.end = options.end_mask();
  masks.ellipsis = options.ellipsis_mask();
  masks.newAxis = options.new_axis_mask();
  masks.shrink = options.shrink_axis_mask();
  return buildStridedSlice(r, r.inputs[0], r.inputs[1], r.inputs[2],
                           r.getConstantInts(r.inputs[3], "the strides"),
                           masks);
}

static Value readGather(OpReader &r) {
  const auto &options = r.getOptions<GatherOptions>();
  int64_t batchDims = options.batch_dims();
  if (batchDims < 0)
    batchDims = r.resolveAxis(batchDims, getRank(r.inputs[1]));
  return r.make<GatherOp>(r.inputs[0], r.inputs[1],
                          r.resolveAxis(options.axis(), getRank(r.inputs[0])),
                          batchDims);
}

static Value readZerosLike(OpReader &r) {
  return buildFullLike(r, r.inputs[0], 0);
}

static void addMovementRules(RuleTable &t) {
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
  t.add(FILL, 2, [](OpReader &r) {
    return r.make<BroadcastToOp>(r.inputs[1], r.inputs[0]);
  });
  t.add(ZEROS_LIKE, 1, readZerosLike);

  t.add(SLICE, 3, [](OpReader &r) {
    return r.make<SliceOp>(r.inputs[0], r.inputs[1], r.inputs[2]);
  });
  t.add(STRIDED_SLICE, 4, readStridedSlice);
  t.add(GATHER, 2, readGather);
  t.add(GATHER_ND, 2, readBinary<GatherNdOp>);
  t.add(SCATTER_ND, 3, [](OpReader &r) {
    Value zeros =
        r.make<BroadcastToOp>(r.scalarLike(r.inputs[1], 0), r.inputs[2]);
    return r.emit<ScatterNdOp>(Update::Sum, zeros, r.inputs[0], r.inputs[1]);
  });
  t.add(WHERE, 1, [](OpReader &r) {
    return r.emit<WhereOp>(r.cast(r.inputs[0], r.getI1Type()));
  });
  t.add(RANGE, 3, [](OpReader &r) {
    return buildRange(r, r.inputs[0], r.inputs[1], r.inputs[2]);
  });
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

//===----------------------------------------------------------------------===//
// Control flow, and custom operators
//===----------------------------------------------------------------------===//

static SmallVector<Value> readIf(OpReader &r) {
  const auto &options = r.getOptions<IfOptions>();
  ArrayRef<Value> arguments = ArrayRef(r.inputs).drop_front();
  Value condition = r.reshape(r.cast(r.inputs[0], r.getI1Type()), {});
  return r.branch(
      condition,
      [&] { return r.call(options.then_subgraph_index(), arguments); },
      [&] { return r.call(options.else_subgraph_index(), arguments); });
}

static SmallVector<Value> readWhile(OpReader &r) {
  const auto &options = r.getOptions<WhileOptions>();
  GraphBuilder::LoopHints hints;
  hints.locations =
      llvm::map_to_vector(r.inputs, [](Value first) { return first.getLoc(); });
  auto readCondition = [&](ValueRange carries) -> Value {
    SmallVector<Value> results = r.call(options.cond_subgraph_index(), carries);
    if (!r.require(results.size() == 1, "the condition must have one output"))
      return nullptr;
    return r.reshape(r.cast(results[0], r.getI1Type()), {});
  };
  return r.loop(
      r.inputs, readCondition,
      [&](ValueRange carries) {
        return r.call(options.body_subgraph_index(), carries);
      },
      &hints);
}

/// MediaPipe's transposed convolution, whose options are a C struct.
static SmallVector<Value> readTransposeConvBias(OpReader &r) {
  constexpr int32_t kSame = 1;
  struct {
    int32_t padding, strideWidth, strideHeight;
  } options;
  if (!r.require(length(r.getCustomOptions()) >= sizeof options,
                 "its options are cut short"))
    return {};
  std::memcpy(&options, r.getCustomOptions()->data(), sizeof options);
  SmallVector<int64_t> strides = {options.strideHeight, options.strideWidth};
  SmallVector<Value> shape = {r.sizeOf(r.inputs[0], 0)};
  for (int64_t axis : {1, 2}) {
    Value size =
        r.make<MulOp>(r.sizeOf(r.inputs[0], axis), r.ints(strides[axis - 1]));
    if (options.padding != kSame)
      size = r.make<AddOp>(size, r.make<SubOp>(r.sizeOf(r.inputs[1], axis),
                                               r.ints(strides[axis - 1])));
    shape.push_back(size);
  }
  shape.push_back(r.sizeOf(r.inputs[1], 0));
  return {r.emit<TransposeConv2DOp>(
      r.inputs[0], r.inputs[1], r.concat(shape), r.inputs[2],
      options.padding == kSame ? graph::Padding::Same : graph::Padding::Valid,
      strides)};
}

const OpRule *tflite::findOpRule(const ModelFile &file, const Operator &op) {
  static const OpRule transposeConvBias = {3, readTransposeConvBias};
  if (file.getCustomName(op) == "Convolution2DTransposeBias")
    return &transposeConvBias;
  static const RuleTable table = [] {
    RuleTable table;
    addElementwiseRules(table);
    addLayerRules(table);
    addMovementRules(table);
    table.add(IF, OpRule::kVariadic, readIf);
    table.add(WHILE, OpRule::kVariadic, readWhile);
    return table;
  }();
  auto found = table.rules.find(file.getCode(op));
  return found == table.rules.end() ? nullptr : &found->second;
}
