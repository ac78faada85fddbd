//===- Sparse.cpp - Expands sparse weights --------------------------------===//

#include "Dialect/Graph/Constants.h"
#include "Target/TFLite/ModelFile.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::tflite;

namespace {
/// One dimension, in the order of the traversal.
struct Level {
  int64_t size, stride;
  bool isDense;
  SmallVector<int64_t, 0> segments, indices;
};
} // namespace

static SmallVector<int64_t, 0> readIndices(SparseIndexVector type,
                                           const void *table) {
  auto read = [](const auto *vector) {
    return llvm::to_vector_of<int64_t, 0>(
        elements(vector ? vector->values() : nullptr));
  };
  switch (type) {
  case SparseIndexVector::Int32Vector:
    return read(static_cast<const Int32Vector *>(table));
  case SparseIndexVector::Uint16Vector:
    return read(static_cast<const Uint16Vector *>(table));
  case SparseIndexVector::Uint8Vector:
    return read(static_cast<const Uint8Vector *>(table));
  default:
    return {};
  }
}

static std::optional<SmallVector<Level, 0>>
readLevels(const SparsityParameters &sparsity, ArrayRef<int64_t> shape) {
  SmallVector<int64_t> order = integers(sparsity.traversal_order()),
                       blocked = integers(sparsity.block_map());
  if (order.size() != shape.size() + blocked.size() ||
      order.size() > 2 * shape.size() ||
      order.size() != length(sparsity.dim_metadata()) ||
      !isPermutationVector(order))
    return std::nullopt;
  SmallVector<int64_t> sizes(shape), strides = computeStrides(shape),
                                     levelOf = invertPermutationVector(order);
  for (int64_t dim : blocked) {
    int64_t block =
        sparsity.dim_metadata()->Get(levelOf[sizes.size()])->dense_size();
    if (static_cast<size_t>(dim) >= shape.size() || block <= 0 ||
        sizes[dim] % block != 0)
      return std::nullopt;
    sizes[dim] /= block;
    sizes.push_back(block);
    strides.push_back(std::exchange(strides[dim], strides[dim] * block));
  }
  SmallVector<Level, 0> levels;
  for (auto [dim, level] :
       llvm::zip_equal(order, elements(sparsity.dim_metadata())))
    levels.push_back(
        {sizes[dim], strides[dim], level->format() == DimensionType::DENSE,
         readIndices(level->array_segments_type(), level->array_segments()),
         readIndices(level->array_indices_type(), level->array_indices())});
  return levels;
}

/// Calls `visit` with the place in the data, and in the tensor, of each value
/// under entry `entry` of the level before `levels`.
static bool forEachValue(ArrayRef<Level> levels, int64_t entry, int64_t offset,
                         function_ref<bool(int64_t, int64_t)> visit) {
  if (levels.empty())
    return visit(entry, offset);
  const Level &level = levels.front();
  int64_t begin = entry * level.size, end = begin + level.size;
  if (!level.isDense) {
    if (entry + 1 >= std::ssize(level.segments))
      return false;
    begin = level.segments[entry];
    end = level.segments[entry + 1];
    if (begin < 0 || end > std::ssize(level.indices) ||
        end - begin > level.size)
      return false;
  }
  for (int64_t next = begin; next < end; ++next) {
    int64_t index = level.isDense ? next - begin : level.indices[next];
    if (index < 0 || index >= level.size ||
        !forEachValue(levels.drop_front(), next, offset + index * level.stride,
                      visit))
      return false;
  }
  return true;
}

ElementsAttr tflite::densify(const SparsityParameters &sparsity,
                             ArrayRef<char> data, RankedTensorType type) {
  auto levels = readLevels(sparsity, type.getShape());
  if (!levels)
    return nullptr;
  graph::HostTensorBuilder dense(type);
  if (type.getNumElements() == 0)
    return dense.finish();
  int64_t width = graph::getElementBytes(type.getElementType());
  bool isWhole = forEachValue(*levels, 0, 0, [&](int64_t from, int64_t to) {
    if (from >= std::ssize(data) / width)
      return false;
    dense.setElement(to, &data[from * width]);
    return true;
  });
  return isWhole ? dense.finish() : nullptr;
}
