//===- CallLimits.h - Measures calls before they are inlined ----*- C++ -*-===//

#ifndef XLAKIT_SUPPORT_CALLLIMITS_H
#define XLAKIT_SUPPORT_CALLLIMITS_H

#include "Support/Limits.h"

#include "llvm/ADT/DenseMap.h"

namespace mlir::xlakit {

/// Finds cycles of calls, and what would pass a limit once inlined. It looks at
/// each function once, so calls that multiply are refused at once.
template <typename Function>
class CallLimits {
public:
  struct Size {
    int64_t nodes = 0, depth = 0;
  };
  struct Call {
    Function callee;
    /// How many levels below the caller's body the callee's lies.
    int64_t depth;
    Location loc;
  };
  struct Body {
    Size size;
    SmallVector<Call> calls;
  };

  explicit CallLimits(std::function<Body(Function)> describe)
      : describe(std::move(describe)) {}

  LogicalResult check(Function root, Location loc) {
    return measure({root, 0, loc}, 0);
  }

private:
  FailureOr<Size> measure(const Call &call, int64_t depth) {
    auto [entry, isNew] = sizes.try_emplace(call.callee);
    if (!isNew && !entry->second)
      return emitError(call.loc, "it is part of a cycle of calls, and "
                                 "recursion is not supported");
    Body body = isNew ? describe(call.callee) : Body{*entry->second, {}};
    Size &size = body.size;
    if (depth + size.depth > kMaxNesting)
      return emitError(call.loc)
             << "control flow and calls nest deeper than the limit of "
             << kMaxNesting;
    for (const Call &inner : body.calls) {
      FailureOr<Size> added = measure(inner, depth + inner.depth);
      if (failed(added))
        return failure();
      size = {size.nodes + added->nodes,
              std::max(size.depth, inner.depth + added->depth)};
    }
    if (size.nodes > kMaxNodes)
      return emitError(call.loc) << "with its calls inlined, the model has "
                                    "more nodes than the limit of "
                                 << kMaxNodes;
    sizes[call.callee] = size;
    return size;
  }

  std::function<Body(Function)> describe;
  /// Empty while the function is being measured.
  DenseMap<Function, std::optional<Size>> sizes;
};

} // namespace mlir::xlakit

#endif // XLAKIT_SUPPORT_CALLLIMITS_H
