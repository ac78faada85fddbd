//===- Staging.h - A product's factors in shared memory ---------*- C++ -*-===//

#ifndef XLAKIT_CONVERSION_VULKANTOGPU_STAGING_H
#define XLAKIT_CONVERSION_VULKANTOGPU_STAGING_H

#include "Conversion/VulkanToGPU/Reduction.h"

namespace mlir::xlakit::vulkan {

/// The factors of one side for one trip, as a matrix in shared memory. They are
/// widened, unless they are for cooperative matrices.
struct Panel {
  int64_t rows, columns, stride, offset;

  Position locate(const Position &row, const Position &column) const {
    return row * stride + column + offset;
  }
};

/// Returns the left and the right one.
std::array<Panel, 2> getPanels(const Schedule &s);

/// Builds the loop over all trips, in which `multiply` finds the panels in
/// `scratch`, and advances the sums. After it, a join may overwrite them.
Sums stage(const Tile &tile, const Steps &steps, const Sums &sums,
           Value scratch, function_ref<Sums(Sums)> multiply);

} // namespace mlir::xlakit::vulkan

#endif // XLAKIT_CONVERSION_VULKANTOGPU_STAGING_H
