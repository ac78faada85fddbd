//===- Term.cpp - Graph ops as formulas -----------------------------------===//

#include "Support/Term.h"

using namespace mlir;
using namespace mlir::xlakit;

int64_t Term::staticSize(int64_t dim) const {
  dim += dim < 0 ? rank() : 0;
  return dim >= 0 && dim < rank() ? getTensorType(value).getDimSize(dim)
                                  : ShapedType::kDynamic;
}

Term Term::expand(ArrayRef<int64_t> axes) const {
  return apply<graph::ExpandDimsOp>(b->resolveAxes(axes, rank() + axes.size()));
}

Term Term::head(Term count) const {
  Term rest =
      with(b->ints(SmallVector<int64_t>(std::max<int64_t>(rank() - 1, 0), -1)));
  Value begin = b->ints(SmallVector<int64_t>(rank(), 0));
  return apply<graph::SliceOp>(begin, join({count, rest}));
}

Term Term::join(ArrayRef<Term> parts) const {
  SmallVector<Value> vectors;
  for (const Term &part : parts)
    vectors.push_back(part.to(b->getI32Type()).reshape(-1));
  return with(vectors.empty() ? b->ints({}) : b->concat(vectors));
}

Term Term::padEnds(ArrayRef<Term> amounts) const {
  Term after = join(amounts).expand(1);
  Value before = b->splat(b->getI32Type(), 0, {rank(), 1});
  return apply<graph::PadOp>(b->concat({before, after}, 1), nullptr);
}
