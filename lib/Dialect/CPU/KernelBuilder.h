//===- KernelBuilder.h - Shared by the kernel generators --------*- C++ -*-===//

#ifndef XLAKIT_DIALECT_CPU_KERNELBUILDER_H
#define XLAKIT_DIALECT_CPU_KERNELBUILDER_H

#include "Dialect/CPU/CPU.h"
#include "Support/IndexBuilder.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::xlakit::cpu {

/// A buffer as one run of memory, with a stride for each index into it. Strides
/// are constants wherever they can be, so addresses need no multiplications.
struct Buffer {
  Value memory;
  Dim offset;
  Shape sizes, strides;

  /// Returns this buffer as indexed by the dimensions of `map`, which must be
  /// linear, and gives it no sizes.
  Buffer through(AffineMap map) const;
};

/// Returns true if each result of `map` is a weighted sum of its dimensions.
bool isLinear(AffineMap map);

/// Merges neighbouring loops wherever all `buffers` allow it, and drops those
/// of size 1. `keys` has one entry for each loop: only equal ones are merged,
/// and the survivors' are returned.
SmallVector<int64_t> collapseLoops(Shape &sizes,
                                   MutableArrayRef<Buffer> buffers,
                                   ArrayRef<int64_t> keys);

/// Builds the body of an outlined kernel, in place of the op that it holds.
/// Values of width 1 are scalars, and wider ones are vectors.
class KernelBuilder : public IndexBuilder {
public:
  explicit KernelBuilder(Operation *op);

  Buffer getBuffer(Value memref);
  /// Returns the range of `tasks` that this call of the kernel must do.
  std::pair<Dim, Dim> getShare(Dim tasks);
  Dim getPart() { return part; }

  /// Loads `width` elements, `stride` apart, from `at` past the buffer's
  /// offset. With a stride of 0 the result is a scalar.
  Value load(const Buffer &buffer, Dim at, int64_t width = 1, Dim stride = 1);
  void store(Value value, const Buffer &buffer, Dim at, int64_t width,
             Dim stride);
  /// Broadcasts a scalar, and leaves a vector as it is.
  Value widen(Value value, int64_t width);
  /// Returns the first `width` lanes of `vector`.
  Value narrow(Value vector, int64_t width);
  Value multiplyAdd(Value a, Value b, Value sum);

  /// The values of `linalg.index`, and the loop that the lanes run along.
  struct Position {
    ArrayRef<Dim> indices;
    int64_t vectorLoop;
  };
  /// Repeats the scalar ops of `body` at `width`, and returns what it yields.
  /// Whatever is the same in all lanes, `arguments` included, stays scalar.
  SmallVector<Value> emitBody(Block &body, ValueRange arguments, int64_t width,
                              Position position = {{}, -1});

private:
  Dim part, parts;
};

/// Returns true if `emitBody` can vectorize `body`.
bool isVectorizable(Block &body);

/// Finishes the sums of a `KernelOp`, and stores them.
class Epilogue {
public:
  Epilogue(KernelBuilder &builder, KernelOp op);

  /// The output, then the extras as indexed like it, but for the channels.
  SmallVector<Buffer, 4> buffers;
  Shape pixelSizes;
  int64_t channels;

  /// Returns where the pixel at `indices` lies in each of `buffers`.
  Shape locate(ArrayRef<Dim> indices) const;
  /// Stores the first `width` lanes of `sum`, from `channel` on.
  void emit(Value sum, ArrayRef<Dim> pixel, Dim channel, int64_t width);

private:
  KernelBuilder &b;
  Block &body;
  Shape channelStrides;
};

void generateGemm(GemmOp op);
void generateDepthwise(DepthwiseOp op);
/// Fails, and changes nothing, if the op is not of a form that it knows.
LogicalResult generateLoopNest(linalg::LinalgOp op, int64_t vectorBytes);

} // namespace mlir::xlakit::cpu

#endif // XLAKIT_DIALECT_CPU_KERNELBUILDER_H
