//===- Verify.h - Finds the node at which results go wrong ------*- C++ -*-===//
//
// Each node is run alone on the reference's values, so that rounding does not
// add up. Then the whole model is, since fusion changes its code.
//
//===----------------------------------------------------------------------===//

#ifndef XLAKIT_DRIVER_VERIFY_H
#define XLAKIT_DRIVER_VERIFY_H

#include "Driver/Model.h"
#include "xlakit/runtime.h"

namespace mlir::xlakit {

/// Data that the callbacks return must live until `verify` does.
struct VerifyOptions {
  using Values = std::map<std::string, XlakitTensor>;

  /// Returns the inputs of the first signature, in its order.
  std::function<absl::StatusOr<std::vector<XlakitTensor>>(
      const XlakitSignature &)>
      getInputs;

  /// The reference is the model's own `-O0`, or else one of these two: the
  /// `-O0` of another model that has nodes of the same names and types;
  const Model *reference = nullptr;
  /// or the values of any of `nodes`, by name. An output has its port's name,
  /// and the node's as its alias. One of a node's several values ends in "#K".
  std::function<absl::StatusOr<Values>(ArrayRef<graph::Port> nodes)>
      getReference;

  bool vulkan = false;
  VulkanOptions gpu;
  /// As in the C API.
  int32_t device = -1, threads = 0;
  std::vector<std::string> customOpLibraries;
  /// For floats, as a share of a tensor's largest value. A quantized value may
  /// be off by one step, and any other must be exact. By default it is 2e-4, or
  /// 5e-3 with `Precision::F16`.
  std::optional<double> tolerance;
};

struct VerifyReport {
  /// All numbers are real values, also for a quantized tensor.
  struct Range {
    std::string name, type;
    double least = 0, greatest = 0;
    int64_t notFinite = 0;

    double getMagnitude() const { return std::max(greatest, -least); }
  };
  struct Difference {
    std::string name, type;
    double error = 0, allowed = 0;
    /// Where the error is largest. No index if the shapes differ.
    std::optional<std::vector<int64_t>> index;
    double actual = 0, expected = 0;
    /// The largest magnitude that the reference has.
    double largest = 0;
  };
  struct Divergence {
    /// The source nodes that were fused into its op, and that op.
    std::vector<std::string> nodes;
    std::string op;
    Difference difference;
    std::vector<Range> inputs;
    /// Holds if it agrees alone, but not when compiled with what precedes it.
    bool onlyWhenFused = false;
    /// With `Precision::F16`: the first of the values leading up to it that
    /// are too large for float16, if its own inputs are.
    std::optional<Range> overflow = {};
  };

  int64_t values = 0, compared = 0;
  /// Of the whole model, so with the rounding of every node.
  std::vector<Difference> outputs;
  std::optional<Divergence> divergence;

  /// What `xlakit verify` prints, without and with `--json`.
  std::string toText() const;
  std::string toJSON() const;
};

/// Compares one run of the model's first signature with a reference.
absl::StatusOr<VerifyReport> verify(const Model &model,
                                    const VerifyOptions &options);

} // namespace mlir::xlakit

#endif // XLAKIT_DRIVER_VERIFY_H
