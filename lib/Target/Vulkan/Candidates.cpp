//===- Candidates.cpp - Compiles a model's kernels one by one -------------===//

#include "Target/Vulkan/Candidates.h"

#include "Dialect/Exec/IR/Exec.h"
#include "Dialect/Graph/Constants.h"
#include "Dialect/Graph/Utils/RuntimeTypes.h"
#include "Dialect/Vulkan/Transforms/Placement.h"
#include "Target/Vulkan/Pipeline.h"
#include "Target/Vulkan/Tuning.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;

namespace {
/// A kernel of the model, and the schedules that fit it.
struct Original {
  KernelOp kernel;
  SmallVector<ScheduleAttr> schedules;
};
} // namespace

/// Returns the type of what each operand of `kernel` holds.
static SmallVector<Type> getTensorTypes(KernelOp kernel) {
  SmallVector<Type> types(kernel.getBody()->getArgumentTypes());
  types.push_back(kernel.getYielded().getType());
  if (kernel.getStatus())
    types.push_back(RankedTensorType::get({}, Builder(kernel).getI32Type()));
  return types;
}

/// Adds the parts of `xlart::CandidatePart`, in their order.
static void addParts(ImplicitLocOpBuilder &b, KernelOp kernel,
                     ScheduleAttr schedule) {
  SmallVector<Type> types = getTensorTypes(kernel);
  // A tensor has the same offset in each memory.
  auto getBuffer = [&](size_t i, Memory memory) -> Value {
    int64_t offset = 0;
    for (Type type : ArrayRef(types).take_front(i))
      offset += countPaddedBytes(type);
    int64_t bytes = memory == Memory::Resident ? countPaddedBytes(types[i])
                                               : countBytes(types[i]);
    return BufferOp::create(b, MemRefType::get({bytes}, b.getI8Type()), memory,
                            offset, ElementsAttr());
  };
  auto addPart = [&](StringRef name, function_ref<void()> addCommands) {
    auto part = func::FuncOp::create(b, name, b.getFunctionType({}, {}));
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToEnd(part.addEntryBlock());
    addCommands();
    func::ReturnOp::create(b);
  };
  auto copy = [&](size_t first, Memory from, Memory to) {
    for (size_t i = first; i < types.size(); ++i) {
      Value source = getBuffer(i, from);
      CopyOp::create(b, source, getBuffer(i, to));
    }
  };
  addPart("upload", [&] { copy(0, Memory::Input, Memory::Resident); });
  addPart("run", [&] {
    SmallVector<Value> buffers;
    for (size_t i = 0; i < types.size(); ++i)
      buffers.push_back(getBuffer(i, Memory::Resident));
    auto clone = cast<KernelOp>(b.clone(*kernel));
    clone->setOperands(buffers);
    clone.setScheduleAttr(schedule);
  });
  addPart("download", [&] {
    copy(kernel.getInputs().size(), Memory::Resident, Memory::Output);
  });
}

static std::string takeProgram(ModuleOp model) {
  Attribute attribute = model->getAttr(exec::ExecDialect::kGPUProgramAttr);
  std::string program = *graph::getByteArray(attribute);
  // The context would keep the bytes of thousands.
  if (auto stored = dyn_cast<DenseResourceElementsAttr>(attribute))
    stored.getRawHandle().getResource()->setBlob({});
  return program;
}

/// Returns an empty program for each schedule that the pipeline refuses.
static std::vector<std::string> compile(const Original &original,
                                        std::span<const size_t> schedules,
                                        const VulkanOptions &options) {
  KernelOp kernel = original.kernel;
  MLIRContext *context = kernel.getContext();
  // Each is a model of its own, and side by side they compile in parallel.
  OwningOpRef<ModuleOp> all = ModuleOp::create(kernel.getLoc());
  for (size_t schedule : schedules) {
    auto b = ImplicitLocOpBuilder::atBlockEnd(kernel.getLoc(), all->getBody());
    auto model = ModuleOp::create(b);
    auto source = kernel->getParentOfType<ModuleOp>();
    model->setAttr(
        VulkanDialect::kPlacementAttr,
        source->getParentOp()->getAttr(VulkanDialect::kPlacementAttr));
    Device::lookUp(source).attachTo(model);
    b.setInsertionPointToEnd(model.getBody());
    b.setInsertionPointToEnd(ModuleOp::create(b, source.getName()).getBody());
    addParts(b, kernel, original.schedules[schedule]);
  }
  PassManager passes(context);
  OpPassManager &each = passes.nest<ModuleOp>();
  addScheduling(each, options);
  addGeneration(each);
  ScopedDiagnosticHandler silence(context, [](Diagnostic &) {});
  std::vector<std::string> programs;
  if (succeeded(passes.run(*all)))
    for (auto model : all->getOps<ModuleOp>())
      programs.push_back(takeProgram(model));
  else if (schedules.size() == 1)
    programs.emplace_back();
  else
    for (const size_t &schedule : schedules)
      programs.push_back(compile(original, {&schedule, 1}, options).front());
  return programs;
}

static xlart::TunableKernel describe(const Original &original,
                                     const std::string &key) {
  KernelOp kernel = original.kernel;
  xlart::TunableKernel tunable;
  tunable.key = key;
  tunable.node = llvm::join(
      ArrayRef(graph::getNodeNames(kernel.getLoc())).take_back(), "");
  for (auto [i, type] : llvm::enumerate(getTensorTypes(kernel))) {
    auto tensor = cast<RankedTensorType>(type);
    (i < kernel.getInputs().size() ? tunable.inputs : tunable.outputs)
        .push_back(
            {getRuntimeType(tensor.getElementType()), tensor.getNumElements()});
  }
  llvm::append_range(tunable.schedules,
                     llvm::map_range(original.schedules, getTuningText));
  return tunable;
}

FailureOr<xlart::Candidates>
vulkan::findCandidates(OwningOpRef<ModuleOp> module,
                       const VulkanOptions &options) {
  xlart::Candidates candidates;
  candidates.description = options.deviceDescription.value_or("");
  PassManager passes(module->getContext());
  addPlanning(passes, options);
  if (failed(passes.run(*module)))
    return failure();
  Device device = Device::lookUp(*module);
  std::vector<Original> originals;
  llvm::StringMap<size_t> positions;
  module->walk([&](KernelOp kernel) {
    std::string key = getTuningKey(kernel);
    auto [found, isNew] = positions.try_emplace(key, originals.size());
    if (isNew) {
      originals.push_back({kernel, getCandidateSchedules(kernel, device)});
      candidates.kernels.push_back(describe(originals.back(), key));
    }
    ++candidates.kernels[found->second].uses;
  });
  candidates.getPrograms =
      [originals = std::move(originals), options,
       owner = std::make_shared<OwningOpRef<ModuleOp>>(std::move(module))](
          size_t kernel, std::span<const size_t> schedules) {
        return compile(originals[kernel], schedules, options);
      };
  return candidates;
}
