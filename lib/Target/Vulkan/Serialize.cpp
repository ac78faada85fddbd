//===- Serialize.cpp - Writes the program that the runtime reads ----------===//

#include "Dialect/Exec/IR/Exec.h"
#include "Dialect/Graph/Constants.h"
#include "Dialect/Graph/Signature.h"
#include "Dialect/Vulkan/IR/Vulkan.h"
#include "Dialect/Vulkan/Transforms/Placement.h"
#include "Target/Vulkan/Needs.h"
#include "Target/Vulkan/Passes.h"
#include "Target/Vulkan/Shader.h"

namespace mlir::xlakit::vulkan {
#define GEN_PASS_DEF_SERIALIZEPASS
#include "Target/Vulkan/Passes.h.inc"
} // namespace mlir::xlakit::vulkan

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;
using namespace xlart::abi::vulkan;

/// Of the program, and so of each table in it.
static constexpr int64_t kTableAlignment = 8;

namespace {

/// What the commands since the last barrier have touched.
class Hazards {
public:
  /// Returns true if a command on these ranges must wait for earlier ones.
  bool add(ArrayRef<ByteRange> reads, ArrayRef<ByteRange> writes);

private:
  SmallVector<ByteRange> read, written;
};

class ProgramWriter {
public:
  FailureOr<ElementsAttr> write(ModuleOp module, ModuleOp device);

private:
  template <typename T>
  Array<T> addArray(ArrayRef<T> items);
  template <typename Row>
  Table<Row> addTable(ArrayRef<Row> rows) {
    return {addArray(rows).offset, static_cast<uint32_t>(rows.size()),
            sizeof(Row)};
  }
  Text addText(const Twine &text);
  Text addNodeNames(Location loc);
  void addWeights(ModuleOp device);
  LogicalResult addKernels(ModuleOp device);
  Part addPart(func::FuncOp function);
  Command addCommand(CopyOp op, Hazards &hazards);
  Command addCommand(DispatchOp op, Hazards &hazards, uint32_t position);
  ByteRange use(Value buffer);

  std::shared_ptr<std::vector<char>> bytes =
      std::make_shared<std::vector<char>>(sizeof(Program));
  Program program = {};
  SmallVector<Kernel> kernels;
  SmallVector<MatrixProduct> matrixProducts;
  DenseMap<StringRef, uint32_t> kernelNumbers;
  /// For a buffer that is the whole of a written binding: `Command::writer` and
  /// `Command::writerBinding`.
  DenseMap<Value, std::pair<uint32_t, uint32_t>> writers;
};

} // namespace

static bool overlap(ArrayRef<ByteRange> some, ArrayRef<ByteRange> others) {
  return llvm::any_of(some, [&](const ByteRange &a) {
    return llvm::any_of(others,
                        [&](const ByteRange &b) { return a.overlaps(b); });
  });
}

bool Hazards::add(ArrayRef<ByteRange> reads, ArrayRef<ByteRange> writes) {
  bool mustWait = overlap(reads, written) || overlap(writes, written) ||
                  overlap(writes, read);
  if (mustWait)
    *this = {};
  llvm::append_range(read, reads);
  llvm::append_range(written, writes);
  return mustWait;
}

template <typename T>
Array<T> ProgramWriter::addArray(ArrayRef<T> items) {
  static_assert(std::has_unique_object_representations_v<T>);
  Array<T> array{llvm::alignTo(bytes->size(), kTableAlignment), items.size()};
  bytes->resize(array.offset);
  bytes->insert(bytes->end(), reinterpret_cast<const char *>(items.begin()),
                reinterpret_cast<const char *>(items.end()));
  return array;
}

Text ProgramWriter::addText(const Twine &text) {
  std::string whole = text.str();
  return addArray(ArrayRef(whole.c_str(), whole.size() + 1));
}

/// One kernel may hold hundreds of nodes.
Text ProgramWriter::addNodeNames(Location loc) {
  constexpr size_t kMaxNames = 4;
  SmallVector<StringRef> names = graph::getNodeNames(loc);
  if (names.size() <= kMaxNames)
    return addText(llvm::join(names, " + "));
  return addText(names.front() + " + " + Twine(names.size() - 2) + " more + " +
                 names.back());
}

void ProgramWriter::addWeights(ModuleOp device) {
  std::map<uint64_t, BufferOp> byOffset;
  device.walk([&](BufferOp op) {
    if (op.getValue())
      byOffset[op.getOffset()] = op;
  });
  if (byOffset.empty())
    return;
  ByteRange last = locate(byOffset.rbegin()->second);
  program.weights = {llvm::alignTo(bytes->size(), kTableAlignment),
                     last.offset + last.bytes};
  bytes->resize(program.weights.offset + program.weights.count);
  for (auto [offset, op] : byOffset) {
    auto type = cast<RankedTensorType>(op.getValue()->getType());
    llvm::copy(graph::HostTensor::get(*op.getValue(), type).value().getBytes(),
               bytes->data() + program.weights.offset + offset);
  }
}

LogicalResult ProgramWriter::addKernels(ModuleOp device) {
  for (auto kernel : device.getOps<ModuleOp>()) {
    FailureOr<SmallVector<uint32_t, 0>> words = serializeShader(kernel);
    if (failed(words))
      return failure();
    FailureOr<ShaderNeeds> needs = findNeeds(kernel);
    if (failed(needs))
      return failure();
    kernelNumbers[*kernel.getName()] = kernels.size();
    kernels.emplace_back(needs->kernel).code = addArray<uint32_t>(*words);
    program.features |= needs->features;
    for (const MatrixProduct &product : needs->matrixProducts)
      if (!llvm::is_contained(matrixProducts, product))
        matrixProducts.push_back(product);
  }
  return success();
}

ByteRange ProgramWriter::use(Value buffer) {
  ByteRange range = locate(buffer);
  uint64_t &size =
      range.pool == Pool::Staging ? program.stagingBytes : program.arenaBytes;
  if (range.pool != Pool::Weights)
    size = std::max(size, range.offset + range.bytes);
  return range;
}

Command ProgramWriter::addCommand(CopyOp op, Hazards &hazards) {
  ByteRange source = use(op.getSource()), target = use(op.getTarget());
  // A staged tensor has room for its padding, but for no more.
  bool canSkip = target.pool == Pool::Staging &&
                 op.getSource().getDefiningOp<exec::ArenaOp>() &&
                 llvm::hasNItems(op.getSource().getUses(), 2) &&
                 source.bytes <= llvm::alignTo(target.bytes, kBindingAlignment);
  auto [writer, binding] = writers.lookup(canSkip ? op.getSource() : nullptr);
  source.bytes = target.bytes = std::min(source.bytes, target.bytes);
  return {.kernel = kCopy,
          .needsBarrier = hazards.add(source, target),
          .workgroups = {},
          .ranges = addTable<ByteRange>({source, target}),
          .node = addText(""),
          .kind = addText(source.pool == Pool::Staging   ? "upload"
                          : target.pool == Pool::Staging ? "download"
                                                         : "copy"),
          .flops = 0,
          .bytes = static_cast<int64_t>(source.bytes),
          .writer = writer,
          .writerBinding = binding};
}

Command ProgramWriter::addCommand(DispatchOp op, Hazards &hazards,
                                  uint32_t position) {
  SmallVector<ByteRange> ranges;
  size_t firstWritten = op.getBindings()[op.getWrittenFrom()];
  int64_t traffic = 0;
  // Bindings are numbered in the order of their first buffers.
  for (auto [buffer, binding] :
       llvm::zip_equal(op.getBuffers(), op.getBindings())) {
    ByteRange range = use(buffer);
    traffic += static_cast<int64_t>(range.bytes);
    if (binding == std::ssize(ranges))
      ranges.push_back(range);
    ranges[binding] = join(ranges[binding], range);
    program.maxBindingBytes =
        std::max(program.maxBindingBytes, ranges[binding].bytes);
  }
  for (size_t i = op.getWrittenFrom(); i < op.getBuffers().size(); ++i)
    if (llvm::count(op.getBindings(), op.getBindings()[i]) == 1)
      writers[op.getBuffers()[i]] = {position + 1, op.getBindings()[i]};
  program.maxBindings = std::max<uint64_t>(program.maxBindings, ranges.size());
  uint32_t kernel = kernelNumbers.at(op.getKernel());
  kernels[kernel].bindings = ranges.size();
  return {.kernel = kernel,
          .needsBarrier =
              hazards.add(ArrayRef(ranges).take_front(firstWritten),
                          ArrayRef(ranges).drop_front(firstWritten)),
          .workgroups = {static_cast<uint32_t>(op.getWorkgroups()[0]),
                         static_cast<uint32_t>(op.getWorkgroups()[1])},
          .ranges = addTable<ByteRange>(ranges),
          .node = addNodeNames(op.getLoc()),
          .kind = addText(op.getKind()),
          .flops = static_cast<int64_t>(op.getFlops()),
          .bytes = traffic,
          .writer = 0,
          .writerBinding = 0};
}

Part ProgramWriter::addPart(func::FuncOp function) {
  Hazards hazards;
  SmallVector<Command> commands;
  std::map<Memory, SmallVector<ByteRange>> staged;
  for (Operation &op : function.front()) {
    if (auto copy = dyn_cast<CopyOp>(op))
      commands.push_back(addCommand(copy, hazards));
    else if (auto dispatch = dyn_cast<DispatchOp>(op))
      commands.push_back(addCommand(dispatch, hazards, commands.size()));
    else if (auto buffer = dyn_cast<BufferOp>(op))
      staged[buffer.getMemory()].push_back(locate(buffer));
  }
  SmallVector<Check> checks;
  if (auto list =
          function->getAttrOfType<ArrayAttr>(VulkanDialect::kChecksAttr))
    for (auto check : list.getAsRange<ArrayAttr>())
      checks.push_back({addNodeNames(cast<LocationAttr>(check[1])),
                        addText(cast<StringAttr>(check[0]).getValue())});
  return {addTable<Command>(commands),
          addTable<ByteRange>(staged[Memory::Input]),
          addTable<ByteRange>(staged[Memory::Output]), addTable<Check>(checks),
          checks.empty() ? 0 : staged[Memory::Status].front().offset};
}

FailureOr<ElementsAttr> ProgramWriter::write(ModuleOp module, ModuleOp device) {
  if (failed(addKernels(device)))
    return failure();
  SmallVector<Part> parts;
  for (auto function : device.getOps<func::FuncOp>())
    parts.push_back(addPart(function));
  program.parts = addTable<Part>(parts);
  program.kernels = addTable<Kernel>(kernels);
  program.matrixProducts = addTable<MatrixProduct>(matrixProducts);
  program.placement = addText(getPlacement(module).toText());
  addWeights(device);
  program.bytes = sizeof program;
  std::memcpy(bytes->data(), &program, sizeof program);
  return graph::wrapBytes(
      RankedTensorType::get(std::ssize(*bytes), Builder(module).getI8Type()),
      *bytes, bytes);
}

namespace {
struct SerializePass : vulkan::impl::SerializePassBase<SerializePass> {
  void runOnOperation() override {
    ModuleOp module = getOperation(), device = getDeviceModule(module);
    if (!device || !module->hasAttr(VulkanDialect::kPlacementAttr)) {
      module.emitError("needs the result of --vulkan-place");
      return signalPassFailure();
    }
    FailureOr<ElementsAttr> program = ProgramWriter().write(module, device);
    if (failed(program))
      return signalPassFailure();
    module->setAttr(exec::ExecDialect::kGPUProgramAttr, *program);
    device.erase();
    Device::detachFrom(module);
    module->removeAttr(VulkanDialect::kPlacementAttr);
  }
};
} // namespace
