//===- Filter.h - A layer's constants and geometry --------------*- C++ -*-===//

#ifndef XLAKIT_CONVERSION_GRAPHTOCPU_FILTER_H
#define XLAKIT_CONVERSION_GRAPHTOCPU_FILTER_H

#include "Dialect/Graph/Constants.h"
#include "Dialect/Graph/GraphOps.h"

namespace mlir::xlakit {

/// The constant weights of a layer, as a matrix with one column for each output
/// channel. Quantized ones are read less their zero point.
class Filter {
public:
  /// Returns nothing unless `op` is a layer of a shape that the kernels take.
  static std::optional<Filter> match(Operation *op);

  void readColumn(int64_t column, MutableArrayRef<float> values) const;
  /// Returns true if any integer that it could read fits an i8.
  bool fitsBytes() const;

  graph::ConstantOp constant;
  int64_t depth, columns;
  /// The strides that lead to an element.
  int64_t depthStride, columnStride;
  /// Of a convolution; otherwise empty.
  ArrayRef<int64_t> window, strides, dilations;
  /// The input channels that each column reads.
  int64_t channels;
  /// The columns are so many groups, each with channels of its own.
  int64_t groups = 1;
  /// If the window has only some of the constant's taps, their numbers there.
  ArrayRef<int64_t> taps = {};
};

/// With more channels, a group does not share a vector with other groups.
constexpr int64_t kMaxSharingChannels = 16;

/// Returns the sum of the magnitudes of a column.
double getNorm(ArrayRef<float> column);

/// Returns the bias of the layer `op`, or null.
Value getBias(Operation *op);

/// Returns the `graph.pad` before the layer `op`, if the layer can do that
/// padding along with its own.
graph::PadOp getAbsorbedPad(Operation *op);
/// Returns the input of the layer `op`, from before any such pad.
Value getUnpaddedInput(Operation *op);
/// Returns the window of the convolution `op` over that input.
graph::Window getUnpaddedWindow(Operation *op, graph::ShapeContext &context);

} // namespace mlir::xlakit

#endif // XLAKIT_CONVERSION_GRAPHTOCPU_FILTER_H
