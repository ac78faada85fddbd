//===- Layers.cpp - Layers and reductions ---------------------------------===//

#include "Dialect/Graph/Idioms.h"
#include "Target/TFLite/Rules/Rules.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::graph;
using namespace mlir::xlakit::tflite;
using enum BuiltinOperator;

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
  if (r.hasNewBatch(2) && r.isStored(0))
    r.inputs[0] = r[0].join({r[2].size(0), r[0].slice(0, 1, 4)});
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
  // A RESHAPE before it would fold into a needless one, and lose its name.
  bool isRows = r[0].rank() == 2 && r[0].staticSize(1) >= 0 &&
                r[0].staticSize(1) == r[1].staticSize(1);
  if (!options.keep_num_dims() && getRank(filter) == 2 && !isRows) {
    Value rows = r.ints(-1);
    input = r.make<ReshapeOp>(input, r.concat({rows, r.sizeOf(filter, 1)}));
  }
  bool isDynamicRange = isQuantized(filter) && !isQuantized(input);
  if (bias && getRank(bias) != 1)
    bias = r.reshape(bias, -1);
  return activate<FullyConnectedOptions>(
      r,
      r.emit<DenseOp>(input, filter, bias, ArrayRef<int64_t>(),
                      isDynamicRange && options.asymmetric_quantize_inputs()));
}

static Value readBatchMatMul(OpReader &r) {
  const auto &options = r.getOptions<BatchMatMulOptions>();
  Term lhs = r[0], rhs = r[1];
  if (isQuantized(rhs) && !isQuantized(lhs)) {
    if (rhs.rank() == 2 && !options.adj_x() &&
        isa<quant::UniformQuantizedType>(rhs.getElementType()))
      return r.emit<DenseOp>(lhs, options.adj_y() ? rhs : rhs.transpose({1, 0}),
                             nullptr, ArrayRef<int64_t>(),
                             options.asymmetric_quantize_inputs());
    rhs = rhs.applyAs<DequantizeOp>(lhs.getElementType());
  }
  return r.emit<MatMulOp>(lhs, rhs, options.adj_x(), options.adj_y());
}

static Value readConv3D(OpReader &r) {
  const auto &o = r.getOptions<Conv3DOptions>();
  if (!r.require(r[0].rank() == 5 && r[1].rank() == 5,
                 "the input and the filter must have rank 5"))
    return r[0];
  Term sums = convolveVolume(
      r[0], r[1], readPadding<Conv3DOptions>(r),
      {o.stride_d(), o.stride_h(), o.stride_w()},
      {o.dilation_d_factor(), o.dilation_h_factor(), o.dilation_w_factor()});
  return activate<Conv3DOptions>(r, r.getOptionalInput(2) ? sums + r[2] : sums);
}

template <typename OpTy>
static Term pool(OpReader &r, Value image) {
  const auto &options = r.getOptions<Pool2DOptions>();
  SmallVector<int64_t> size = {options.filter_height(), options.filter_width()};
  return {r, r.emit<OpTy>(image, size, readPadding<Pool2DOptions>(r),
                          readStrides<Pool2DOptions>(r))};
}

template <typename OpTy>
static Value readPool(OpReader &r) {
  return activate<Pool2DOptions>(r, pool<OpTy>(r, r[0]));
}

static Value readL2Pool(OpReader &r) {
  return activate<Pool2DOptions>(
      r, pool<AvgPoolOp>(r, r[0] * r[0]).apply<SqrtOp>());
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

void tflite::addLayerRules(RuleTable &t) {
  t.add(CONV_2D, 2, readConv<Conv2DOp, Conv2DOptions>);
  t.add(DEPTHWISE_CONV_2D, 2,
        readConv<DepthwiseConv2DOp, DepthwiseConv2DOptions>);
  t.add(TRANSPOSE_CONV, 3, readTransposeConv);
  t.add(FULLY_CONNECTED, 2, readFullyConnected);
  t.add(BATCH_MATMUL, 2, readBatchMatMul);
  t.add(CONV_3D, 2, readConv3D);
  t.add(L2_POOL_2D, 1, readL2Pool);
  t.add(L2_NORMALIZATION, 1, [](OpReader &r) {
    return activate<L2NormOptions>(r, readUnary<L2NormalizeOp>(r));
  });
  t.add(LOCAL_RESPONSE_NORMALIZATION, 1, [](OpReader &r) {
    const auto &options = r.getOptions<LocalResponseNormalizationOptions>();
    return normalizeLocally(r[0], options.radius(), options.bias(),
                            options.alpha(), options.beta());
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
