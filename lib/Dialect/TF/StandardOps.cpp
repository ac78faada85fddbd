//===- StandardOps.cpp - Tells TensorFlow's ops from users' ---------------===//

#include "Dialect/TF/StandardOps.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

bool mlir::xlakit::tf::isStandardOp(StringRef type) {
  static const DenseSet<StringRef> types = [] {
    StringRef text =
#include "Dialect/TF/StandardOps.inc"
        ;
    SmallVector<StringRef> words;
    SplitString(text.split('\n').second, words);
    return DenseSet<StringRef>(from_range, words);
  }();
  // Those with an underscore are its optimizer's.
  return type.starts_with('_') || types.contains(type);
}
