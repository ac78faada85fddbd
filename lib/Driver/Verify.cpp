//===- Verify.cpp - Finds the node at which results go wrong --------------===//

#include "Driver/Verify.h"

#include "Dialect/Graph/GraphOps.h"
#include "Driver/Comparison.h"
#include "Driver/Execution.h"
#include "Driver/Trace.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::xlakit;
using Difference = VerifyReport::Difference;
using Path = Execution::Path;

namespace {
/// Its steps keep their first error in `status`, and then find nothing.
class Verifier {
public:
  Verifier(const Model &model, const VerifyOptions &options)
      : module(model.getModule()), trace(module), options(options) {}

  absl::StatusOr<VerifyReport> run();

private:
  using Differences = llvm::MapVector<Value, Difference>;

  template <typename T>
  std::optional<T> take(absl::StatusOr<T> result) {
    status.Update(result.status());
    return status.ok() ? std::optional(*std::move(result)) : std::nullopt;
  }
  bool isHalf() const {
    return options.vulkan && options.gpu.precision == Precision::F16;
  }
  VerifyReport::Range getRange(Value value) const {
    return findRange(trace.getPort(value), expected.at(value));
  }
  std::optional<Execution> execute(OwningOpRef<ModuleOp> variant, Path path,
                                   ArrayRef<Value> fed = {});
  Differences compareAll(ValueRange values,
                         ArrayRef<XlakitTensor> actual) const;
  Differences measure(ArrayRef<Value> values, ArrayRef<Value> fed = {});
  Value findOverflow(Value diverged) const;
  std::optional<VerifyReport::Divergence>
  findFirst(const Differences &differences) const;

  VerifyOptions::Values runReference(const Trace &other);
  void findExpected();
  void allowStraying(Differences &differences, ArrayRef<Value> fed);
  void checkNodes();
  void checkWhole(const Differences &outputs);

  ModuleOp module;
  Trace trace;
  const VerifyOptions &options;
  absl::Status status;
  std::vector<XlakitTensor> inputs;
  std::optional<Execution> reference;
  /// For the inputs, and for `known`.
  DenseMap<Value, XlakitTensor> expected;
  SmallVector<Value> known;
  /// How far rounding alone has moved each value.
  Differences drift;
  VerifyReport report;
};
} // namespace

std::optional<Execution> Verifier::execute(OwningOpRef<ModuleOp> variant,
                                           Path path, ArrayRef<Value> fed) {
  std::optional<Execution> execution =
      take(Execution::compile(std::move(variant), path, options));
  std::vector<XlakitTensor> all = inputs;
  for (Value value : fed)
    all.push_back(expected.at(value));
  if (execution)
    status.Update(execution->run(all));
  return status.ok() ? execution : std::nullopt;
}

Verifier::Differences
Verifier::compareAll(ValueRange values, ArrayRef<XlakitTensor> actual) const {
  Differences differences;
  for (auto [value, tensor] : llvm::zip_equal(values, actual)) {
    if (!value.getDefiningOp() || !expected.contains(value))
      continue;
    // A sum that cancels is only as exact as its terms.
    double magnitude = 0;
    if (value.getDefiningOp<graph::ReduceOp>())
      for (Value source : trace.getSources(value))
        if (expected.contains(source))
          magnitude = std::max(magnitude, getRange(source).getMagnitude());
    Difference &difference = differences[value] =
        compare(trace.getPort(value), tensor, expected.at(value),
                options.tolerance.value_or(isHalf() ? 5e-3 : 2e-4), magnitude);
    difference.allowed += 2 * drift.lookup(value).error;
  }
  return differences;
}

Verifier::Differences Verifier::measure(ArrayRef<Value> values,
                                        ArrayRef<Value> fed) {
  std::optional<Execution> tested =
      execute(trace.expose(values, fed), Path::Tested, fed);
  return tested ? compareAll(values, tested->getOutputs()) : Differences();
}

/// A large value does no harm inside a kernel, as a softmax's mask shows. So
/// one is to blame only if a node that reads it has diverged.
Value Verifier::findOverflow(Value diverged) const {
  constexpr double kLargestHalf = 65504;
  auto isTooLarge = [&](Value value) {
    return getElementTypeOrSelf(value).isF32() && expected.contains(value) &&
           getRange(value).getMagnitude() > kLargestHalf;
  };
  Value first;
  for (Value reader = diverged; reader.getDefiningOp(); reader = first) {
    SmallVector<Value> sources = trace.getSources(reader);
    Value *source = llvm::find_if(sources, isTooLarge);
    if (source == sources.end())
      break;
    first = *source;
  }
  return first;
}

std::optional<VerifyReport::Divergence>
Verifier::findFirst(const Differences &differences) const {
  for (const auto &[value, difference] : differences) {
    if (difference.error <= difference.allowed)
      continue;
    Operation *op = value.getDefiningOp();
    VerifyReport::Divergence found{
        {}, op->getName().stripDialect().str(), difference, {}};
    for (StringRef node : graph::getNodeNames(op->getLoc()))
      found.nodes.push_back(node.str());
    for (Value source : trace.getSources(value))
      if (expected.contains(source))
        found.inputs.push_back(getRange(source));
    if (Value cause = isHalf() ? findOverflow(value) : nullptr)
      found.overflow = getRange(cause);
    return found;
  }
  return std::nullopt;
}

VerifyOptions::Values Verifier::runReference(const Trace &other) {
  VerifyOptions::Values values;
  reference = execute(other.expose(other.getValues()), Path::Reference);
  if (reference)
    for (auto [value, tensor] :
         llvm::zip_equal(other.getValues(), reference->getOutputs()))
      values[other.getPort(value).name] = tensor;
  return values;
}

void Verifier::findExpected() {
  for (auto [argument, input] :
       llvm::zip_equal(trace.getFunction().getArguments(), inputs))
    expected[argument] = input;
  SmallVector<graph::Port> ports = llvm::map_to_vector(
      trace.getValues(), [&](Value x) { return trace.getPort(x); });
  VerifyOptions::Values values =
      options.getReference
          ? take(options.getReference(ports)).value_or(VerifyOptions::Values())
      : options.reference ? runReference(Trace(options.reference->getModule()))
                          : runReference(trace);
  for (auto [value, port] : llvm::zip_equal(trace.getValues(), ports))
    if (auto found = values.find(port.name);
        found != values.end() && conforms(found->second, port.type)) {
      expected[value] = found->second;
      known.push_back(value);
    }
  report.values = std::ssize(ports);
  report.compared = std::ssize(known);
  if (known.empty())
    status.Update(absl::InvalidArgumentError(
        "the reference has no node of the same name and type as the model's"));
}

/// A framework's reference kernels may stray from the real value, as those of
/// `-O0` do. A node is not to blame for being nearer.
void Verifier::allowStraying(Differences &differences, ArrayRef<Value> fed) {
  std::optional<Execution> strays = execute(trace.expose(known, fed),
                                            Path::BitExact, fed),
                           near = execute(trace.expose(known, fed),
                                          Path::Reference, fed);
  if (!strays || !near)
    return;
  for (auto [value, a, b] :
       llvm::zip_equal(known, strays->getOutputs(), near->getOutputs()))
    if (auto *found = differences.find(value); found != differences.end())
      found->second.allowed += compare(trace.getPort(value), a, b, 0).error;
}

void Verifier::checkNodes() {
  // Integers may be shapes, which the compiler has to see through.
  SmallVector<Value> fed = llvm::filter_to_vector(known, [](Value value) {
    return isa<FloatType, quant::QuantizedType>(getElementTypeOrSelf(value));
  });
  Differences differences = measure(known, fed);
  if (options.getReference && findFirst(differences))
    allowStraying(differences, fed);
  report.divergence = findFirst(differences);
}

/// Bisects on the prefix of the model that is compiled as a whole.
void Verifier::checkWhole(const Differences &outputs) {
  if (!findFirst(outputs))
    return;
  drift = measure(known);
  Differences beyondDrift = outputs;
  for (auto &[value, difference] : beyondDrift)
    difference.allowed += 2 * drift.lookup(value).error;
  report.divergence = findFirst(beyondDrift);
  for (size_t low = 0, high = known.size() - 1;
       report.divergence && low < high;) {
    size_t middle = (low + high) / 2;
    if (auto found = findFirst(measure(trace.getCut(known[middle])))) {
      report.divergence = found;
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  if (report.divergence)
    report.divergence->onlyWhenFused = true;
}

absl::StatusOr<VerifyReport> Verifier::run() {
  if (trace.getValues().empty())
    return absl::InvalidArgumentError(
        "the model computes nothing from its inputs");
  std::optional<Execution> whole =
      take(Execution::compile(module.clone(), Path::Tested, options));
  if (whole)
    inputs = take(options.getInputs(whole->getSignature())).value_or(inputs);
  if (whole && status.ok())
    status = whole->run(inputs);
  if (status.ok())
    findExpected();
  if (!whole || !status.ok())
    return status;

  Differences outputs = compareAll(
      trace.getFunction().front().back().getOperands(), whole->getOutputs());
  llvm::append_range(report.outputs, llvm::make_second_range(outputs));
  checkNodes();
  if (status.ok() && !report.divergence)
    checkWhole(outputs);
  return status.ok() ? absl::StatusOr<VerifyReport>(report) : status;
}

absl::StatusOr<VerifyReport> xlakit::verify(const Model &model,
                                            const VerifyOptions &options) {
  VerifyOptions resolved = options;
  if (options.vulkan) {
    absl::StatusOr<VulkanOptions> gpu =
        resolveDescription(options.gpu, options.device, /*runsHere=*/true);
    if (!gpu.ok())
      return gpu.status();
    resolved.gpu = *gpu;
  }
  return Verifier(model, resolved).run();
}
