//===- Target.cpp - What a back end needs to run the result ---------------===//

#include "Conversion/GraphToTosa/Target.h"

#include "mlir/Dialect/Tosa/IR/TosaProfileCompliance.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::xlakit::to_tosa {

static TargetEnvAttr getTarget(ModuleOp module) {
  return module->getAttrOfType<TargetEnvAttr>(TargetEnvAttr::name);
}

bool mayRoundTwice(ModuleOp module) {
  TargetEnvAttr target = getTarget(module);
  return !target ||
         llvm::is_contained(target.getExtensions(), Extension::doubleround);
}

/// Upstream's tables go by types alone, and so miss the first two of these.
static bool fits(ModuleOp module, TargetEnvAttr target) {
  ScopedDiagnosticHandler silence(module.getContext(), [](Diagnostic &) {});
  FailureOr<TargetEnv> env =
      TargetEnv::createTargetEnvFromAttr(target, module.getLoc());
  if (failed(env))
    return false;
  TosaProfileCompliance tables;
  auto isAllowed = [&](Operation *op) {
    auto rescale = dyn_cast<RescaleOp>(op);
    if (rescale && rescale.getRoundingMode() == RoundingMode::DOUBLE_ROUND &&
        !env->allows(Extension::doubleround))
      return false;
    if (isa<IfOp, WhileOp, YieldOp>(op))
      return env->allows(Extension::controlflow);
    return !isa<TosaOp>(op) || (succeeded(tables.checkProfile(op, *env)) &&
                                succeeded(tables.checkExtension(op, *env)));
  };
  return !module
              .walk([&](Operation *op) {
                return isAllowed(op) ? WalkResult::advance()
                                     : WalkResult::interrupt();
              })
              .wasInterrupted();
}

/// Starts from all that the conversion may use, and drops what it did not.
static TargetEnvAttr findLeastTarget(ModuleOp module, Level level) {
  SmallVector<Profile> profiles = {Profile::pro_int, Profile::pro_fp};
  SmallVector<Extension> extensions = {
      Extension::int16,    Extension::int64,       Extension::bf16,
      Extension::variable, Extension::controlflow, Extension::doubleround};
  auto make = [&] {
    return TargetEnvAttr::get(module.getContext(),
                              llvm::is_contained(extensions, Extension::int64)
                                  ? SpecificationVersion::V_1_1_DRAFT
                                  : SpecificationVersion::V_1_0,
                              level, profiles, extensions);
  };
  auto prune = [&](auto &features, size_t least) {
    for (size_t i = features.size(); i-- > 0 && features.size() > least;) {
      auto kept = features;
      features.erase(features.begin() + i);
      if (!fits(module, make()))
        features = kept;
    }
  };
  prune(extensions, 0);
  prune(profiles, 1);
  return make();
}

static LogicalResult runValidation(ModuleOp module, Refusals &refusals) {
  constexpr size_t kMaxLength = 120;
  ScopedDiagnosticHandler collect(module.getContext(), [&](Diagnostic &error) {
    refusals.add(
        StringRef(error.str()).split('\n').first.take_front(kMaxLength),
        error.getLocation());
  });
  PassManager passes(module.getContext());
  passes.addPass(createTosaValidation({/*strictOpSpecAlignment=*/true}));
  return passes.run(module);
}

/// Upstream prints an empty list of extensions, but can't read one back. Its
/// default target has both profiles, level 8k and no extension.
static void makeReadable(ModuleOp module) {
  TargetEnvAttr target = getTarget(module);
  if (!target.getExtensions().empty())
    return;
  module->removeAttr(TargetEnvAttr::name);
  if (target.getLevel() != Level::eightK)
    module->setAttr(TargetEnvAttr::name,
                    TargetEnvAttr::get(module.getContext(),
                                       target.getSpecificationVersion(),
                                       target.getLevel(), target.getProfiles(),
                                       Extension::controlflow));
}

void validate(ModuleOp module, Refusals &refusals) {
  if (!getTarget(module)) {
    module->setAttr(TargetEnvAttr::name,
                    findLeastTarget(module, Level::eightK));
    if (Refusals beyondLevel; succeeded(runValidation(module, beyondLevel)))
      return makeReadable(module);
    module->setAttr(TargetEnvAttr::name, findLeastTarget(module, Level::none));
  }
  if (failed(runValidation(module, refusals)) && refusals.empty())
    refusals.add("module that --tosa-validate refuses", module.getLoc());
  makeReadable(module);
}

} // namespace mlir::xlakit::to_tosa
