//===- IndexingRules.cpp - Gathers, scatters and segments -----------------===//

#include "Conversion/TFToGraph/Node.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::graph;
using namespace mlir::xlakit::tf;

Term tf::findTrue(Node &n, Term mask) {
  std::optional<HostTensor> constant = HostTensor::match(mask);
  if (!constant || mask.rank() != 1 || constant->size() > kMaxRank)
    return n.term(n.b.makeAs<WhereOp>(n.b.getI64Type(), mask));
  // Axes are computed this way, and must be constants.
  auto found =
      llvm::filter_to_vector(llvm::seq(constant->size()),
                             [&](int64_t i) { return constant->getInt(i); });
  return n.ints(found).to(n.b.getI64Type()).expand(1);
}

static Term scatter(Update kind, Term target, Term indices, Term updates,
                    Node &n) {
  return n.term(n.b.makeAs<ScatterNdOp>(target.getElementType(), kind, target,
                                        indices, updates));
}

static Term convertGather(Node &n) {
  int64_t batchDims = n.getInt("batch_dims", 0);
  if (batchDims < 0)
    batchDims = n.b.resolveAxis(batchDims, n[1].rank());
  return n[0].apply<GatherOp>(
      n[1], n.size() == 3 ? n.getAxis(2, n[0].rank()) : batchDims, batchDims);
}

static Term convertOneHot(Node &n) {
  int64_t rank = n[0].rank() + 1,
          axis = n.b.resolveAxis(n.getInt("axis", -1), rank);
  auto others = llvm::filter_to_vector(
      llvm::seq(rank), [&](int64_t dim) { return dim != axis; });
  Type wide = n.b.getI64Type();
  return n[3].where(
      n[0].to(wide).expand(axis).equals(n[1].iota().to(wide).expand(others)),
      n[2]);
}

static Term convertRoll(Node &n) {
  Term result = n[0], shifts = n[1].reshape(-1).to(n.b.getI32Type());
  for (auto [i, given] : llvm::enumerate(n.getConstants(2, "the axes"))) {
    int64_t axis = n.b.resolveAxis(given, result.rank());
    Term size = result.size(axis),
         sources = size.iota() - shifts.slice(0, i, i + 1);
    result = result.gather(sources.apply<FloorModOp>(size.max(1)), axis);
  }
  return result;
}

static Term convertReverseSequence(Node &n) {
  int64_t rank = n[0].rank(),
          batch = n.b.resolveAxis(n.getInt("batch_dim", 0), rank);
  int64_t time = n.b.resolveAxis(n.getInt("seq_dim"), rank);
  if (!n.b.require(batch != time, "batch_dim and seq_dim must differ"))
    return n[0];
  auto order = llvm::to_vector(llvm::seq(rank));
  std::swap(order[0], order[batch]);
  Term steps = n[0].size(time).iota(),
       lengths = n[1].to(steps.getElementType()).expand(1);
  Term sources = steps.where(steps < lengths, lengths - 1 - steps);
  return n[0]
      .transpose(order)
      .apply<GatherOp>(sources, order[time], 1)
      .transpose(order);
}

//===----------------------------------------------------------------------===//
// Segments
//===----------------------------------------------------------------------===//

/// Returns the shape of `data` without the dimensions that `ids` have.
static Term getRowShape(Term data, Term ids) {
  return data.shape().slice(0, ids.rank(), data.rank());
}

/// The least or the greatest finite value.
static Term getLimit(Node &n, Type element, bool isGreatest) {
  auto type = RankedTensorType::get({}, element);
  unsigned bits = element.getIntOrFloatBitWidth();
  APInt greatest = isUnsigned(element) ? APInt::getMaxValue(bits)
                                       : APInt::getSignedMaxValue(bits);
  APInt value = isGreatest ? greatest : ~greatest;
  if (auto real = dyn_cast<FloatType>(element))
    value = APFloat::getLargest(real.getFloatSemantics(), !isGreatest)
                .bitcastToAPInt();
  HostTensorBuilder data(type);
  data.setInt(0, value.getZExtValue());
  return n.term(n.b.constant(type, data.finish()));
}

/// Combines the rows of `data` by the kind that the node's type names.
static Term reduceSegments(Node &n, Term data, Term ids,
                           std::optional<Term> given) {
  Update kind = n.type.contains("Prod")  ? Update::Prod
                : n.type.contains("Min") ? Update::Min
                : n.type.contains("Max") ? Update::Max
                                         : Update::Sum;
  Term count = given ? given->to(ids.getElementType())
                     : ids.reduceAll(ReduceKind::Max).max(-1) + 1;
  bool isUnsorted = n.type.starts_with("Unsorted");
  n.b.check(isUnsorted ? ids < count : (ids < count) & (ids >= 0),
            "a segment id is out of range");
  // Rows with a negative id go to one more segment, which is dropped.
  Term targets = ids.where(ids < 0, count).expand(-1);
  auto combine = [&](Update how, Term start, Term rows) {
    return scatter(how, start.broadcastTo({count + 1, getRowShape(rows, ids)}),
                   targets, rows, n)
        .head(count);
  };
  bool isExtreme = kind == Update::Min || kind == Update::Max;
  Term result = combine(
      kind,
      isExtreme ? getLimit(n, data.getElementType(), kind == Update::Min)
                : data.number(kind == Update::Prod),
      data);
  bool isMean = n.type.contains("Mean"), isRoot = n.type.contains("SqrtN");
  if (isUnsorted || !(isExtreme || isMean || isRoot))
    return result;
  Term sizes = combine(Update::Sum, ids.number(0),
                       ids.number(1).broadcastTo(ids.shape()))
                   .expand(llvm::to_vector(llvm::seq<int64_t>(
                       1, std::max<int64_t>(result.rank(), 1))));
  if (isExtreme)
    return result.where(sizes.equals(0), 0);
  sizes = sizes.max(1).to(data.getElementType());
  return result / (isRoot ? sizes.apply<SqrtOp>() : sizes);
}

static Terms convertDynamicPartition(Node &n) {
  int64_t count = n.getInt("num_partitions");
  n.b.require(llvm::isUInt<16>(count), "there are too many partitions");
  n.b.check((n[1] >= 0) & (n[1] < static_cast<double>(count)),
            "a partition is out of range");
  Terms parts;
  for (int64_t i = 0; i < count && !n.b.failed(); ++i)
    parts.push_back(n[0].apply<GatherNdOp>(
        findTrue(n, n[1].equals(static_cast<double>(i)))));
  return parts;
}

static Term convertDynamicStitch(Node &n) {
  size_t count = n.size() / 2;
  Term last = n[0].number(-1);
  for (size_t i = 0; i < count; ++i)
    last = last.max(n[i].reduceAll(ReduceKind::Max));
  Term result =
      n[count].number(0).broadcastTo({last + 1, getRowShape(n[count], n[0])});
  for (size_t i = 0; i < count; ++i)
    result = scatter(Update::Set, result, n[i].expand(-1), n[count + i], n);
  return result;
}

static Terms convertListDiff(Node &n) {
  Term isNew =
      n[0].expand(1).is(Comparison::NE, n[1]).reduce(ReduceKind::Min, 1);
  Term positions = findTrue(n, isNew).reshape(-1);
  return {n[0].gather(positions),
          positions.to(n.getType("out_idx", n.b.getI32Type()))};
}

static Terms convertUnique(Node &n) {
  Type index = n.getType("out_idx", n.b.getI32Type());
  Term positions = n[0].size(0).iota(), length = n[0].size(0);
  // Starting from its own position keeps a NaN apart from all others.
  Term first = length.where(n[0].expand(1).equals(n[0]), positions)
                   .reduce(ReduceKind::Min, 1)
                   .min(positions);
  Term isFirst = first.equals(positions);
  Term earlier = n.term(n.b.makeAs<ScanOp>(index, ReduceKind::Sum,
                                           isFirst.to(index), 0, true, false));
  Term values = n[0].apply<GatherNdOp>(findTrue(n, isFirst)),
       numbers = earlier.gather(first);
  Term counts =
      scatter(Update::Sum, numbers.number(0).broadcastTo(values.shape()),
              numbers.expand(1), numbers.number(1).broadcastTo(length), n);
  return {values, numbers, counts};
}

//===----------------------------------------------------------------------===//
// Diagonals
//===----------------------------------------------------------------------===//

/// Returns column minus row, for each element of a matrix.
static Term getDiagonals(Term rows, Term columns) {
  return columns.iota() - rows.iota().expand(1);
}

/// Later versions take a range of diagonals as input `k`, and then sizes.
static void requireMainDiagonal(Node &n, size_t k, size_t sizes = 0) {
  if (n.size() > k)
    n.b.check(n[k].equals(0), "only the main diagonal is supported");
  for (size_t i = k + 1; i < std::min(k + 1 + sizes, n.size()); ++i)
    n.b.check(n[i].equals(-1) | n[i].equals(n[0].size(-1)),
              "only a square result is supported");
}

static Term makeDiagonal(Term values, Term background) {
  return background.where(
      getDiagonals(values.size(-1), values.size(-1)).equals(0),
      values.expand(-1));
}

static Term takeDiagonal(Term matrices) {
  Term rows = matrices.size(-2), columns = matrices.size(-1);
  Term flat = matrices.reshapeTo(
      {matrices.shape().slice(0, 0, matrices.rank() - 2), rows * columns});
  return flat.gather(rows.min(columns).iota() * (columns + 1), flat.rank() - 1);
}

static void addDiagonalRules(RuleSet &set) {
  set.add("Diag", "t", [](Node &n) {
    return makeDiagonal(n[0].reshape(-1), n[0].number(0))
        .reshapeTo({n[0].shape(), n[0].shape()});
  });
  set.add("DiagPart", "t", [](Node &n) {
    Term half = n[0].shape().slice(0, 0, n[0].rank() / 2),
         side = half.reduceAll(ReduceKind::Prod);
    return takeDiagonal(n[0].reshapeTo({side, side})).reshapeTo(half);
  });
  set.add("MatrixDiag MatrixDiagV2 MatrixDiagV3", "t*", [](Node &n) {
    requireMainDiagonal(n, 1, 2);
    return makeDiagonal(n[0], n.size() == 5 ? n[4] : n[0].number(0));
  });
  set.add("MatrixDiagPart MatrixDiagPartV2 MatrixDiagPartV3", "t*",
          [](Node &n) {
            requireMainDiagonal(n, 1);
            return takeDiagonal(n[0]);
          });
  set.add("MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3", "tt*", [](Node &n) {
    requireMainDiagonal(n, 2);
    Term rows = n[0].size(-2);
    Term values =
        n[1].gather(rows.iota().min(n[1].size(-1) - 1), n[1].rank() - 1);
    return n[0].where(getDiagonals(rows, n[0].size(-1)).equals(0),
                      values.expand(-1));
  });
  set.add("MatrixBandPart", "t00", [](Node &n) {
    Term above =
        getDiagonals(n[0].size(-2), n[0].size(-1)).to(n[1].getElementType());
    return n[0].where(
        ((n[1] >= 0) & (-above > n[1])) | ((n[2] >= 0) & (above > n[2])), 0);
  });
}

void tf::addIndexingRules(RuleSet &set) {
  set.add("Gather ResourceGather", "tt", convertGather);
  set.add("GatherV2", "ttt", convertGather);
  set.add("GatherNd ResourceGatherNd", "tt",
          [](Node &n) { return n[0].apply<GatherNdOp>(n[1]); });
  set.add("Where", "t",
          [](Node &n) { return findTrue(n, n[0].to(n.b.getI1Type())); });
  set.add("OneHot", "t000", convertOneHot);
  set.add("ReverseSequence", "t1", convertReverseSequence);
  set.add("Roll", "ttt", convertRoll);
  set.add("ListDiff", "11", convertListDiff);
  set.add("Unique UniqueWithCounts", "1", convertUnique);

  set.add("ScatterNd", "tt1", [](Node &n) {
    return scatter(Update::Sum, n[1].number(0).broadcastTo(n[2]), n[0], n[1],
                   n);
  });
  for (auto [type, kind] : {std::pair{"TensorScatterUpdate", Update::Set},
                            {"TensorScatterAdd", Update::Sum},
                            {"TensorScatterMin", Update::Min},
                            {"TensorScatterMax", Update::Max}})
    set.add(type, "ttt",
            [=](Node &n) { return scatter(kind, n[0], n[1], n[2], n); });
  set.add("TensorScatterSub", "ttt",
          [](Node &n) { return scatter(Update::Sum, n[0], n[1], -n[2], n); });
  set.add("SparseToDense", "t1t0", [](Node &n) {
    Term indices = n[0].rank() == 2 ? n[0] : n[0].reshape({-1, 1});
    return scatter(Update::Set, n[3].broadcastTo(n[1]), indices,
                   n[2].broadcastTo(indices.size(0)), n);
  });
  set.add("InvertPermutation", "1", [](Node &n) {
    // A permutation for Transpose must stay a constant.
    Term positions = n[0].size(0).iota().to(n[0].getElementType());
    if (std::optional<HostTensor> constant = HostTensor::match(n[0]);
        constant && isPermutationVector(constant->getInts()))
      return n.ints(invertPermutationVector(constant->getInts()))
          .to(n[0].getElementType());
    return scatter(Update::Set, n[0], n[0].expand(1), positions, n);
  });
  set.add("DynamicPartition", "tt", convertDynamicPartition);
  set.add("DynamicStitch ParallelDynamicStitch", "tt*", convertDynamicStitch);

  set.add("SegmentSum SegmentProd SegmentMin SegmentMax SegmentMean", "t1",
          [](Node &n) { return reduceSegments(n, n[0], n[1], std::nullopt); });
  set.add("UnsortedSegmentSum UnsortedSegmentProd UnsortedSegmentMin "
          "UnsortedSegmentMax SegmentSumV2",
          "tt0", [](Node &n) { return reduceSegments(n, n[0], n[1], n[2]); });
  set.add("SparseSegmentSum SparseSegmentMean SparseSegmentSqrtN", "t11",
          [](Node &n) {
            return reduceSegments(n, n[0].gather(n[1]), n[2], std::nullopt);
          });
  set.add("SparseSegmentSumWithNumSegments SparseSegmentMeanWithNumSegments "
          "SparseSegmentSqrtNWithNumSegments",
          "t110", [](Node &n) {
            return reduceSegments(n, n[0].gather(n[1]), n[2], n[3]);
          });
  addDiagonalRules(set);
}
