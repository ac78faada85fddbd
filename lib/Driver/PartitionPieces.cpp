//===- PartitionPieces.cpp - Each piece as a .tflite of its own -----------===//

#include "Conversion/GraphToAccel/Operators.h"
#include "Dialect/Accel/AccelOps.h"
#include "Dialect/Graph/Constants.h"
#include "Driver/PartitionParts.h"
#include "Driver/PortJSON.h"
#include "Target/TFLite/Export.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::graph;
namespace json = llvm::json;

//===----------------------------------------------------------------------===//
// State
//===----------------------------------------------------------------------===//

static std::string getFirstBytes(VariableOp variable) {
  HostTensor first =
      *HostTensor::get(variable.getFirstValue(), variable.getTensorType());
  int64_t width = getElementBytes(variable.getTensorType().getElementType());
  std::string bytes;
  for (int64_t i = 0; i < first.size(); ++i)
    bytes.append(first.getElement(i), width);
  return bytes;
}

/// Two files can't share a variable. This makes it one more input and output of
/// `function`, unless a recurrent layer or control flow needs it as it is.
static bool makeExplicit(VariableOp variable, func::FuncOp function) {
  SmallVector<Operation *> accesses;
  auto uses = SymbolTable::getSymbolUses(variable, function);
  for (SymbolTable::SymbolUse use : *uses)
    accesses.push_back(use.getUser());
  if (accesses.empty() || llvm::any_of(accesses, [&](Operation *access) {
        return access->getParentOp() != function ||
               accel::getWhole(access) != access;
      }))
    return false;
  llvm::sort(accesses, std::mem_fn(&Operation::isBeforeInBlock));
  Block &body = function.front();
  Value current = body.addArgument(variable.getType(), variable.getLoc());
  for (Operation *access : accesses) {
    if (auto write = dyn_cast<WriteOp>(access))
      current = write.getValue();
    else
      access->getResult(0).replaceAllUsesWith(current);
    access->erase();
  }
  body.back().insertOperands(body.back().getNumOperands(), current);
  return true;
}

//===----------------------------------------------------------------------===//
// Pieces
//===----------------------------------------------------------------------===//

namespace {

/// A partition, or the host's ops between two. Views and constants belong to
/// none: each piece that needs one gets a copy.
struct Piece {
  std::string name;
  SetVector<Operation *> ops = {};

  bool isOffloaded() const { return isa<accel::PartitionOp>(ops.front()); }
  bool contains(Operation *op) const {
    return op &&
           ops.contains(ops.front()->getBlock()->findAncestorOpInBlock(*op));
  }
};

/// Writes pieces as modules of one function.
class PieceExporter {
public:
  PieceExporter(func::FuncOp function, const Signature &signature)
      : names(function, signature), symbols(function->getParentOp()) {}

  /// Adds the piece's file and its entry in the manifest.
  LogicalResult add(const Piece &piece);
  Port getPort(Value tensor) const { return names.getPort(tensor); }
  /// Describes `port`, which reads the bytes of `tensor`.
  json::Object describeReader(const Port &port, Value tensor) const;

  std::vector<OutputFile> files;
  json::Array entries;

private:
  LogicalResult copySymbols(func::FuncOp function);

  TensorNames names;
  SymbolTable symbols;
  DenseSet<Operation *> placedVariables;
};

} // namespace

static std::vector<Piece> findPieces(func::FuncOp function) {
  std::vector<Piece> pieces;
  size_t partitions = 0, hosts = 0;
  auto addToHost = [&](Operation *op) {
    if (pieces.empty() || pieces.back().isOffloaded())
      pieces.push_back({"host_" + std::to_string(hosts++)});
    pieces.back().ops.insert(op);
  };
  for (Operation &op : function.front().without_terminator()) {
    if (isa<accel::PartitionOp>(op))
      pieces.emplace_back(Piece{getPartitionName(partitions++)})
          .ops.insert(&op);
    else if (!isView(&op) && !isa<ConstantOp>(op))
      addToHost(&op);
  }
  for (Value output : function.front().back().getOperands())
    if (auto constant = getViewed(output).getDefiningOp<ConstantOp>())
      addToHost(constant);
  return pieces;
}

static bool isNeededOutside(Value value, const Piece &piece) {
  return llvm::any_of(value.getUsers(), [&](Operation *user) {
    return isView(user) ? isNeededOutside(user->getResult(0), piece)
                        : !piece.contains(user);
  });
}

/// Clones `op`, after the constants and views that it needs. What comes from
/// other pieces becomes an argument, and is added to `inputs`.
static void copyOp(OpBuilder &b, Operation *op, const Piece &piece,
                   IRMapping &copies, SmallVectorImpl<Value> &inputs) {
  SetVector<Value> needed(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), needed);
  for (Value value : needed) {
    if (copies.contains(value))
      continue;
    Operation *source = getViewed(value).getDefiningOp();
    if (isa_and_present<ConstantOp>(source) || piece.contains(source)) {
      copyOp(b, value.getDefiningOp(), piece, copies, inputs);
      continue;
    }
    copies.map(value,
               b.getBlock()->addArgument(value.getType(), value.getLoc()));
    inputs.push_back(value);
  }
  b.clone(*op, copies);
}

LogicalResult PieceExporter::copySymbols(func::FuncOp function) {
  OpBuilder b(function);
  DenseSet<Operation *> copied;
  auto uses = SymbolTable::getSymbolUses(&function.getBody());
  for (SymbolTable::SymbolUse use : *uses) {
    Operation *symbol = symbols.lookup(use.getSymbolRef().getRootReference());
    if (!copied.insert(symbol).second)
      continue;
    if (isa<VariableOp>(symbol) && !placedVariables.insert(symbol).second)
      return emitError(use.getUser()->getLoc())
             << "its variable is used in control flow and on both sides of a "
                "partition, but two files can't share it; --deny the ops "
                "between the uses";
    b.clone(*symbol);
  }
  return success();
}

json::Object PieceExporter::describeReader(const Port &port,
                                           Value tensor) const {
  json::Object reader = toJSON(port);
  reader["from"] = names.getPort(tensor).name;
  return reader;
}

LogicalResult PieceExporter::add(const Piece &piece) {
  SmallVector<Value> inputs, outputs;
  for (Operation *op : piece.ops)
    for (Value result : op->getResults())
      if (isNeededOutside(result, piece))
        outputs.push_back(result);

  OpBuilder b(piece.ops.front()->getContext());
  Location loc = b.getUnknownLoc();
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  b.setInsertionPointToStart(module->getBody());
  auto function = func::FuncOp::create(b, loc, "serving_default",
                                       b.getFunctionType({}, {}));
  b.setInsertionPointToStart(function.addEntryBlock());
  IRMapping copies;
  for (Operation *op : piece.ops)
    copyOp(b, op, piece, copies, inputs);
  for (Value value : llvm::concat<Value>(inputs, outputs))
    if (!isa<RankedTensorType>(value.getType()))
      return emitError(value.getLoc())
             << "its list is used on both sides of a partition, but only "
                "tensors can pass between files; --deny the ops between the "
                "uses";
  auto results = llvm::map_to_vector(
      outputs, [&](Value output) { return copies.lookup(output); });
  func::ReturnOp::create(b, loc, results);
  function.setType(b.getFunctionType(function.front().getArgumentTypes(),
                                     ValueRange(results).getTypes()));
  accel::inlinePartitions(function);

  // An output's name is fixed, since later pieces refer to it.
  llvm::StringSet<> taken;
  json::Array inputEntries, outputEntries;
  for (auto [i, output] : llvm::enumerate(outputs)) {
    Port port = names.getPort(output);
    function.setResultAttr(i, GraphDialect::kNameAttr,
                           b.getStringAttr(takeName(port.name, taken)));
    outputEntries.push_back(toJSON(port));
  }
  for (auto [i, input] : llvm::enumerate(inputs)) {
    Port port = names.getPort(input);
    port.name = takeName(port.name, taken);
    function.setArgAttr(i, GraphDialect::kNameAttr, b.getStringAttr(port.name));
    inputEntries.push_back(describeReader(port, input));
  }
  if (failed(copySymbols(function)))
    return failure();
  // Such a piece only writes what no other piece reads.
  if (outputs.empty() &&
      !function.walk([](AssertOp) { return WalkResult::interrupt(); })
           .wasInterrupted())
    return success();
  std::unique_ptr<llvm::MemoryBuffer> file = exportTFLite(*module);
  if (!file)
    return failure();
  files.push_back({piece.name + ".tflite", file->getBuffer().str()});
  entries.push_back(
      json::Object{{"file", files.back().name},
                   {"runs_on", piece.isOffloaded() ? "npu" : "host"},
                   {"inputs", std::move(inputEntries)},
                   {"outputs", std::move(outputEntries)}});
  return success();
}

std::string xlakit::getChecksum(StringRef content) {
  return llvm::utohexstr(llvm::xxh3_64bits(content), /*LowerCase=*/true, 16);
}

FailureOr<std::vector<OutputFile>>
xlakit::exportPieces(func::FuncOp function, const PartitionReport &report,
                     OutputFile whole) {
  Signature signature = report.signature;
  SmallVector<VariableOp> state;
  for (auto variable : function->getParentRegion()->getOps<VariableOp>()) {
    if (!makeExplicit(variable, function))
      continue;
    state.push_back(variable);
    std::string name = variable.getName().str();
    signature.inputs.push_back({name, "", variable.getTensorType()});
    signature.outputs.push_back({name + "_next", "", variable.getTensorType()});
  }
  PieceExporter exporter(function, signature);
  exporter.files.push_back(std::move(whole));
  for (const Piece &piece : findPieces(function))
    if (failed(exporter.add(piece)))
      return failure();

  Operation &end = function.front().back();
  json::Array inputs, outputs, variables;
  for (const Port &port : report.signature.inputs)
    inputs.push_back(toJSON(port));
  for (auto [port, output] :
       llvm::zip_first(report.signature.outputs, end.getOperands()))
    outputs.push_back(exporter.describeReader(
        {port.name, port.alias, getTensorType(output)}, output));
  for (auto [i, variable] : llvm::enumerate(state)) {
    std::string file = "state_" + std::to_string(i) + ".bin";
    exporter.files.push_back({file, getFirstBytes(variable)});
    json::Object entry = exporter.describeReader(
        exporter.getPort(function.getArgument(inputs.size() + i)),
        end.getOperand(outputs.size() + i));
    entry["file"] = file;
    variables.push_back(std::move(entry));
  }
  json::Object checksums;
  for (const OutputFile &file : exporter.files)
    checksums[file.name] = getChecksum(file.content);
  json::Value manifest = json::Object{{"version", 1},
                                      {"accelerator", report.accelerator},
                                      {"inputs", std::move(inputs)},
                                      {"pieces", std::move(exporter.entries)},
                                      {"outputs", std::move(outputs)},
                                      {"state", std::move(variables)},
                                      {kChecksumsKey, std::move(checksums)}};
  exporter.files.push_back(
      {kManifestName.str(), llvm::formatv("{0:2}\n", manifest)});
  return std::move(exporter.files);
}
