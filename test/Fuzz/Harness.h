//===- Harness.h - What the fuzzers share -----------------------*- C++ -*-===//

#ifndef XLAKIT_TEST_FUZZ_HARNESS_H
#define XLAKIT_TEST_FUZZ_HARNESS_H

#include "mlir/IR/BuiltinOps.h"

#include <random>

// NOLINTBEGIN(readability-identifier-naming): libFuzzer chose these names.
extern "C" {
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t maxSize,
                               unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t maxSize);
}
// NOLINTEND(readability-identifier-naming)

namespace mlir::xlakit::fuzz {

/// Runs `read` in a new context. It must give an error if and only if it fails.
void checkReader(function_ref<LogicalResult(MLIRContext *)> read);

/// Takes an imported module on through shape refinement. Each step must leave
/// it valid, or fail.
LogicalResult refine(ModuleOp module, ArrayRef<std::string> udoFiles = {});

/// Writes a file in a folder of this process, and returns its path.
std::string writeScratchFile(const Twine &name, StringRef content);

inline StringRef toText(const uint8_t *data, size_t size) {
  return {reinterpret_cast<const char *>(data), size};
}

/// Hands a mutator's result back, or mutates bytes if it does not fit.
size_t finishMutation(StringRef result, uint8_t *data, size_t size,
                      size_t maxSize);

class Random {
public:
  explicit Random(unsigned seed) : engine(seed) {}

  size_t below(size_t bound) { return engine() % bound; }
  bool oneIn(size_t odds) { return below(odds) == 0; }
  template <typename Range>
  auto &pick(Range &range) {
    return range[below(std::size(range))];
  }
  /// These favour small values, and those at the edges.
  int64_t integer();
  double real();
  /// Changes a few bytes, or one word.
  void mutate(std::string &bytes);

private:
  std::mt19937_64 engine;
};

} // namespace mlir::xlakit::fuzz

#endif // XLAKIT_TEST_FUZZ_HARNESS_H
