//===- Kernels.h - Makes ops of the cpu dialect -----------------*- C++ -*-===//

#ifndef XLAKIT_CONVERSION_GRAPHTOCPU_KERNELS_H
#define XLAKIT_CONVERSION_GRAPHTOCPU_KERNELS_H

#include "Conversion/GraphToCPU/Filter.h"
#include "Conversion/GraphToCPU/Tiles.h"
#include "Conversion/GraphToLinalg/Lowering.h"

namespace mlir::xlakit {

class Winograd;

/// Chooses kernels and packs their weights. Each method returns a layer's sums:
/// f32 for an f32 input, and i32 for an integer one.
class KernelFactory {
public:
  KernelFactory(Machine machine, ModuleOp module);

  /// For a layer that `Filter` matches. `input` stands for its unpadded input,
  /// and in it `zero` for a real 0. `bias` is empty or has a value for each
  /// column.
  Value makeLayer(Lowering &l, Operation *op, Value input, int64_t zero,
                  cpu::Dot dot, ArrayRef<double> bias);
  /// For an f32 convolution of one pixel, whose `input` is to be multiplied by
  /// `gate`, which has a value for each channel.
  Value makeGatedLayer(Lowering &l, Operation *op, Value input, Value gate,
                       ArrayRef<double> bias);
  /// For f32 operands with the same batch, where `rhs` has a static shape.
  /// `order` has its dimensions for the batch, the depth and the columns.
  Value makeMatMul(Lowering &l, Value lhs, Value rhs, ArrayRef<int64_t> order);

  const Machine machine;

private:
  /// What decides how a filter is packed.
  struct Packing {
    Type element;
    int64_t blockWidth;
    cpu::Dot dot = cpu::Dot::Plain;
    const Winograd *winograd = nullptr;
  };

  /// The rows that the users of one filter compute. They must agree on its
  /// packing, as a language model's prefill and decode do.
  struct Uses {
    int64_t leastRows;
    /// Absent if any user's are known only at run time.
    std::optional<int64_t> mostRows;
  };

  Value pack(Lowering &l, const Filter &filter, const Packing &packing);
  Value makeGemm(Lowering &l, ArrayRef<Dim> shape, Value input,
                 const Filter &filter, cpu::Dot dot, ArrayRef<double> bias);
  Value makeTransposed(Lowering &l, Value input, const Filter &filter,
                       const graph::Window &window, int64_t zero, cpu::Dot dot,
                       ArrayRef<double> bias);
  Value makeWinograd(Lowering &l, Value input, const Filter &filter,
                     cpu::Dot dot, const Winograd &winograd);
  Value makeDepthwise(Lowering &l, Value input, const Filter &filter,
                      const graph::Window &window, ArrayRef<double> bias);

  /// By the type of the filter, and its first bytes.
  DenseMap<std::pair<Type, StringRef>, Uses> uses;
  /// So that a weight with several users is stored once.
  DenseMap<std::tuple<Attribute, Type, Type, Attribute>, ElementsAttr> packed;
};

/// Adds the lowerings of float32 layers.
void addFloatKernels(LoweringSet &set, KernelFactory &kernels);

/// Returns `values` as a constant vector of f32 or i32, padded with zeros.
Value makeConstantVector(Lowering &l, Type element, ArrayRef<double> values,
                         int64_t size);

} // namespace mlir::xlakit

#endif // XLAKIT_CONVERSION_GRAPHTOCPU_KERNELS_H
