//===- Execution.h - Compiles a module and runs it once ---------*- C++ -*-===//

#ifndef XLAKIT_DRIVER_EXECUTION_H
#define XLAKIT_DRIVER_EXECUTION_H

#include "Driver/Verify.h"

namespace mlir::xlakit {

/// Owns the outputs of its run.
class Execution {
public:
  /// `BitExact` is `-O0`. `Reference` differs from it only where LiteRT's
  /// reference kernels stray from the real value.
  enum class Path { BitExact, Reference, Tested };

  static absl::StatusOr<Execution> compile(OwningOpRef<ModuleOp> module,
                                           Path path,
                                           const VerifyOptions &options);

  const XlakitSignature &getSignature() const {
    return *xlakitModelSignature(model.get(), 0);
  }
  absl::Status run(ArrayRef<XlakitTensor> inputs);
  ArrayRef<XlakitTensor> getOutputs() const { return outputs; }

private:
  absl::Status load(StringRef compiled, const VerifyOptions &options);

  std::shared_ptr<XlakitModel> model;
  std::shared_ptr<XlakitInstance> instance;
  std::vector<XlakitTensor> outputs;
};

} // namespace mlir::xlakit

#endif // XLAKIT_DRIVER_EXECUTION_H
