//===- Tuning.cpp - Gives kernels the schedules of a tuning file ----------===//

#include "Target/Vulkan/Tuning.h"

#include "Dialect/Vulkan/Transforms/Schedules.h"
#include "Support/Limits.h"
#include "Target/Vulkan/Passes.h"
#include "Text.h"
#include "Tuning/TuningFile.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

namespace mlir::xlakit::vulkan {
#define GEN_PASS_DEF_APPLYTUNINGPASS
#include "Target/Vulkan/Passes.h.inc"
} // namespace mlir::xlakit::vulkan

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;

std::string vulkan::getTuningKey(KernelOp kernel) {
  OwningOpRef<KernelOp> copy = kernel.clone();
  // The body's arguments say all that matters of the buffers.
  (*copy)->setOperands({});
  copy->removeScheduleAttr();
  copy->walk([](arith::ConstantOp op) {
    if (!op.getType().isIndex())
      op.setValueAttr(Builder(op).getZeroAttr(op.getType()));
  });
  std::string text;
  llvm::raw_string_ostream stream(text);
  // By default, a tool's flags would change the text.
  (*copy)->print(stream, OpPrintingFlags()
                             .printGenericOpForm()
                             .useLocalScope()
                             .enableDebugInfo(false)
                             .printNameLocAsPrefix(false));
  return llvm::utohexstr(llvm::xxh3_64bits(text), /*LowerCase=*/true,
                         /*Width=*/16);
}

SmallVector<ScheduleAttr> vulkan::getCandidateSchedules(KernelOp kernel,
                                                        const Device &device) {
  return llvm::map_to_vector(
      listSchedules(kernel, device), [&](const Schedule &schedule) {
        return ScheduleAttr::get(kernel.getContext(), schedule);
      });
}

std::string vulkan::getTuningText(ScheduleAttr schedule) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  Attribute(schedule).print(stream);
  return text;
}

static std::optional<xlart::TuningFile> readTuningFile(const std::string &path,
                                                       MLIRContext *context) {
  std::string problem;
  auto content = readFile(path, kMaxJSONBytes);
  if (!content)
    problem = llvm::toString(content.takeError());
  else if (auto file =
               xlart::TuningFile::parse((*content)->getBuffer(), problem))
    return file;
  emitError(UnknownLoc::get(context)) << xlart::quote(path) << " " << problem;
  return std::nullopt;
}

/// Takes only what the compiler would consider itself, so no file can make a
/// kernel wrong. Its rank may have changed with the estimate.
static ScheduleAttr findTuned(KernelOp kernel, const Device &device,
                              StringRef text) {
  // The parser recurses, and a schedule's text is short.
  constexpr size_t kMaxLength = 512;
  if (text.size() > kMaxLength)
    return nullptr;
  ScopedDiagnosticHandler silence(kernel.getContext(), [](Diagnostic &) {});
  auto schedule = dyn_cast_if_present<ScheduleAttr>(
      parseAttribute(text, kernel.getContext()));
  return schedule && isCandidate(kernel, schedule.getValue(), device) ? schedule
                                                                      : nullptr;
}

namespace {
struct ApplyTuningPass : vulkan::impl::ApplyTuningPassBase<ApplyTuningPass> {
  using Base::Base;

  void runOnOperation() override {
    Device gpu = Device::lookUp(getOperation());
    std::optional<xlart::TuningFile> tuning =
        readTuningFile(file, &getContext());
    if (!tuning)
      return signalPassFailure();
    // Null for a key with no use.
    llvm::StringMap<ScheduleAttr> schedules;
    int64_t tuned = 0, unfit = 0;
    getOperation().walk([&](KernelOp kernel) {
      if (kernel.getSchedule())
        return;
      std::string key = getTuningKey(kernel);
      auto [found, isNew] = schedules.try_emplace(key);
      if (auto entry = tuning->kernels.find(key);
          isNew && entry != tuning->kernels.end()) {
        found->second = findTuned(kernel, gpu, entry->second.schedule);
        ++(found->second ? tuned : unfit);
      }
      kernel.setScheduleAttr(found->second);
    });
    report(tuned, unfit, schedules.size() - tuned - unfit);
  }

  void report(int64_t tuned, int64_t unfit, int64_t absent) {
    Location nowhere = UnknownLoc::get(&getContext());
    InFlightDiagnostic line =
        unfit + absent == 0 ? emitRemark(nowhere) : emitWarning(nowhere);
    line << tuned << " of " << tuned + unfit + absent
         << " distinct kernels are tuned";
    if (absent > 0)
      line << "; the file lacks " << absent;
    if (unfit > 0)
      line << "; its schedules for " << unfit
           << " are for another device description or release";
  }
};
} // namespace
