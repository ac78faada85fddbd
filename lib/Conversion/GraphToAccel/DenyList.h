//===- DenyList.h - Ops that the user keeps on the host ---------*- C++ -*-===//

#ifndef XLAKIT_CONVERSION_GRAPHTOACCEL_DENYLIST_H
#define XLAKIT_CONVERSION_GRAPHTOACCEL_DENYLIST_H

#include "mlir/IR/Operation.h"
#include "llvm/Support/GlobPattern.h"

namespace mlir::xlakit::accel {

class DenyList {
public:
  /// Reports a rule that is no operator, code or kind, and names no node under
  /// `root`. The list refers to `rules`.
  static FailureOr<DenyList> parse(ArrayRef<std::string> rules,
                                   Operation *root);

  /// Returns the first rule that denies `op`, or an empty string.
  StringRef findRule(Operation *op) const;

  /// Warns of each rule that denies nothing under `root`.
  void warnOfIdleRules(Operation *root) const;

private:
  struct Rule {
    StringRef text;
    /// Either an operator or a kind, or else a node's name and its pattern.
    StringRef op = {}, node = {};
    std::optional<llvm::GlobPattern> glob = {};

    bool matches(Operation *candidate) const;
    bool matchesAny(Operation *root) const;
  };
  std::vector<Rule> rules;
};

} // namespace mlir::xlakit::accel

#endif // XLAKIT_CONVERSION_GRAPHTOACCEL_DENYLIST_H
