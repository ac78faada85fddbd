//===- DenyList.cpp - Ops that the user keeps on the host -----------------===//

#include "Conversion/GraphToAccel/DenyList.h"

#include "Conversion/GraphToAccel/Operators.h"
#include "Dialect/Graph/Signature.h"
#include "Support/Names.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::accel;

/// Returns the operator, kind or graph op that `text` stands for, or nothing.
static StringRef findOperator(StringRef text, MLIRContext *context) {
  if (text == kFlatten ||
      RegisteredOperationName::lookup(("graph." + text).str(), context))
    return text;
  for (auto [code, name] : llvm::enumerate(getBuiltinNames()))
    if (text == name || text == std::to_string(code))
      return name;
  return "";
}

bool DenyList::Rule::matches(Operation *candidate) const {
  if (!op.empty())
    return isOperator(candidate, op) ||
           (op != kReshape && op == candidate->getName().stripDialect());
  return llvm::any_of(graph::getNodeNames(candidate->getLoc()),
                      [&](StringRef name) {
                        return name == node || name.split(';').first == node ||
                               (glob && glob->match(name));
                      });
}

bool DenyList::Rule::matchesAny(Operation *root) const {
  return root
      ->walk([&](Operation *candidate) {
        return candidate != root && isWholeOperator(candidate) &&
                       matches(candidate)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

FailureOr<DenyList> DenyList::parse(ArrayRef<std::string> rules,
                                    Operation *root) {
  DenyList list;
  for (StringRef text : rules) {
    Rule &rule = list.rules.emplace_back(Rule{text});
    if (!text.consume_front("node:"))
      rule.op = findOperator(text, root->getContext());
    if (!rule.op.empty()) {
      if (Rule{text, "", text}.matchesAny(root))
        emitRemark(UnknownLoc::get(root->getContext()))
            << "'" << text << "' denies every such op; 'node:" << text
            << "' would deny only the node of that name";
      continue;
    }
    // A name may hold a bracket, and so be no pattern.
    rule.node = text;
    rule.glob = llvm::expectedToOptional(llvm::GlobPattern::create(text));
    if (rule.matchesAny(root))
      continue;
    SmallVector<StringRef> known = {kFlatten, kReshape};
    root->walk([&](Operation *op) {
      if (op == root || !isWholeOperator(op))
        return;
      for (StringRef name : graph::getNodeNames(op->getLoc()))
        known.push_back(name.split(';').first);
      known.push_back(getOperatorName(op));
    });
    return reportUnknownName(root->getContext(), "operator or node", text,
                             known);
  }
  return list;
}

StringRef DenyList::findRule(Operation *op) const {
  for (const Rule &rule : rules)
    if (rule.matches(op))
      return rule.text;
  return "";
}

void DenyList::warnOfIdleRules(Operation *root) const {
  for (const Rule &rule : rules)
    if (!rule.matchesAny(root))
      emitWarning(UnknownLoc::get(root->getContext()))
          << "the deny rule '" << rule.text
          << "' matches none of the ops that are left to place";
}
