//===- GenerateKernels.cpp - From kernels to gpu.func ---------------------===//

#include "Conversion/InternalPasses.h"
#include "Conversion/VulkanToGPU/Bindings.h"
#include "Conversion/VulkanToGPU/GenerateThread.h"
#include "Dialect/Vulkan/Transforms/Reads.h"
#include "Dialect/Vulkan/Transforms/Reductions.h"
#include "Dialect/Vulkan/Transforms/Schedules.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::xlakit {
#define GEN_PASS_DEF_VULKANTOGPUPASS
#include "Conversion/InternalPasses.h.inc"
} // namespace mlir::xlakit

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;

static StringRef getKind(KernelOp kernel) {
  StringRef kind = "elementwise";
  for (const Phase &phase : getPhases(kernel)) {
    linalg::GenericOp op = phase.reduction;
    if (!op || kind == "gemm")
      continue;
    bool slides = llvm::any_of(op.getIndexingMapsArray(), [](AffineMap map) {
      return !map.isProjectedPermutation(/*allowZeroInResults=*/true);
    });
    std::optional<unsigned> column = getColumnLoop(op);
    if (!Product::match(op))
      kind = slides ? "pool" : "reduction";
    else if (slides && column &&
             op.getIndexingMapsArray()[0].isFunctionOfDim(*column))
      kind = "depthwise";
    else
      kind = "gemm";
  }
  return kind;
}

static LogicalResult checkSchedules(KernelOp kernel, const Device &device) {
  std::string misfit;
  if (kernel.getSchedule())
    misfit = findMisfit(kernel, kernel.getSchedule()->getValue(), device);
  if (misfit.empty() &&
      (!kernel.getSchedule() || kernel.getSchedule()->getParts() > 1 ||
       llvm::any_of(kernel.getOps<ShareOp>(),
                    [](ShareOp share) { return !share.getSchedule(); })))
    misfit = "is missing or unfinished; --vulkan-choose-schedules sees to that";
  if (misfit.empty())
    return success();
  return emitError(kernel.getLoc(), "this kernel's schedule ") << misfit;
}

/// A loop whose size is known only at run time counts as one trip.
static int64_t countFlops(KernelOp kernel) {
  int64_t flops = 0;
  for (auto op : kernel.getOps<linalg::GenericOp>()) {
    SmallVector<int64_t> sizes = op.getStaticLoopRanges();
    llvm::erase(sizes, ShapedType::kDynamic);
    flops += llvm::product_of(sizes) *
             llvm::count_if(*op.getBody(), [](Operation &inner) {
               return inner.hasTrait<OpTrait::Elementwise>() &&
                      !isa<CastOpInterface>(inner);
             });
    // Four products, and three of their four sums.
    flops += llvm::product_of(sizes) * 7 *
             llvm::range_size(op.getBody()->getOps<spirv::SDotOp>());
  }
  return flops;
}

/// Returns the most trips that one thread takes, in all loops of `op`.
static Dim countTrips(KernelBuilder &b, Operation *op) {
  Dim inside = 0;
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      inside = inside + countTrips(b, &inner);
  auto loop = dyn_cast<scf::ForOp>(op);
  return loop ? (inside + 1) *
                    b.toPosition(b.toDim(loop.getUpperBound())).getMax()
              : inside;
}

namespace {
struct Code {
  KernelOp source;
  SmallVector<Place> places;
  ModuleOp module;
  std::array<int64_t, 2> grid;
  int64_t trips;
};
} // namespace

static Code generate(OpBuilder &inModule, KernelOp kernel,
                     const SmallVector<Place> &places, const Device &device,
                     const Twine &name) {
  auto module = ModuleOp::create(inModule, kernel.getLoc(), name.str());
  Schedule schedule = kernel.getSchedule()->getValue();
  module->setAttr(spirv::getTargetEnvAttrName(),
                  device.getTargetEnv(kernel.getContext()));
  if (schedule.usesMatrices)
    module->setAttr(VulkanDialect::kSubgroupSizeAttr,
                    inModule.getI64IntegerAttr(device.subgroupSize));
  SetVector<int64_t> readOnly;
  for (Place place : ArrayRef(places).take_front(kernel.getInputs().size()))
    readOnly.insert(place.binding);
  module->setAttr(VulkanDialect::kReadOnlyAttr,
                  inModule.getDenseI64ArrayAttr(readOnly.getArrayRef()));
  KernelBuilder b(module, device, schedule.getWorkgroupSize(),
                  schedule.countWorkgroups());
  generateThread(b, kernel, places);
  return {kernel, places, module, b.grid, countTrips(b, module).toStatic()};
}

namespace {
struct VulkanToGPUPass : xlakit::impl::VulkanToGPUPassBase<VulkanToGPUPass> {
  void runOnOperation() override {
    Device gpu = Device::lookUp(getOperation());
    SmallVector<KernelOp> kernels;
    getOperation().walk([&](KernelOp kernel) { kernels.push_back(kernel); });
    auto inModule = OpBuilder::atBlockEnd(getOperation().getBody());
    DenseMap<Type, SmallVector<Code>> byOutput;
    int64_t count = 0;
    for (KernelOp kernel : kernels) {
      FailureOr<SmallVector<Place>> places = bindOperands(kernel, gpu);
      if (failed(places) || failed(checkSchedules(kernel, gpu)))
        return signalPassFailure();
      SmallVector<Code> &similar = byOutput[kernel.getYielded().getType()];
      Code *code = llvm::find_if(similar, [&](Code &other) {
        return other.places == *places &&
               other.source.getSchedule() == kernel.getSchedule() &&
               OperationEquivalence::isRegionEquivalentTo(
                   &other.source.getRegion(), &kernel.getRegion(),
                   OperationEquivalence::IgnoreLocations);
      });
      if (code == similar.end())
        code = &similar.emplace_back(
            generate(inModule, kernel, *places, gpu,
                     getKind(kernel) + "_" + Twine(count++)));
      if (code->trips > kMaxTrips) {
        emitError(kernel.getLoc(), "this has too many terms for one GPU kernel")
                .attachNote()
            << "without --target vulkan, it runs on the CPU";
        return signalPassFailure();
      }
      OpBuilder b(kernel);
      DispatchOp::create(
          b, kernel.getLoc(), *code->module.getName(), getKind(kernel),
          code->grid, kernel->getOperands(),
          llvm::map_to_vector(*places, [](Place at) { return at.binding; }),
          kernel.getInputs().size(), countFlops(kernel));
    }
    for (KernelOp kernel : kernels)
      kernel.erase();
  }
};
} // namespace
