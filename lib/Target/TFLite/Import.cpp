//===- Import.cpp - Translates signatures to functions --------------------===//
//
// Only inputs and constants take their shapes from the file. All others come
// from the shape functions, as they do in LiteRT, because stored ones may be
// stale. That also lets an input take another shape.
//
//===----------------------------------------------------------------------===//

#include "Target/TFLite/Import.h"

#include "Support/Names.h"
#include "Support/Refusals.h"
#include "Target/TFLite/SubgraphReader.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Iterators.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::tflite;
using graph::GraphDialect;

namespace {

/// Turns a subgraph into the function of one signature.
class SignatureImporter : SubgraphReader {
public:
  SignatureImporter(const ReadContext &shared, size_t index,
                    const SignatureDef *signature)
      : SubgraphReader(shared, index), signature(signature),
        inputs(integers(subgraph.inputs())),
        outputs(integers(subgraph.outputs())) {}

  /// Chooses the inputs, the outputs and the operators between them.
  LogicalResult select(const ImportOptions &options, Refusals &refusals);
  LogicalResult build(func::FuncOp function);

private:
  StringRef getAlias(int64_t tensor, bool isInput) const;
  FailureOr<int64_t> findTensor(StringRef name) const;
  void prune(const ImportOptions &options, bool isCut);
  DictionaryAttr getPortAttributes(int64_t tensor, bool isInput) const;

  const SignatureDef *signature;
  SmallVector<int64_t> inputs, outputs;
  DenseMap<int64_t, SmallVector<int64_t>> givenShapes;
  SmallVector<const Operator *> operators;
};

} // namespace

StringRef SignatureImporter::getAlias(int64_t tensor, bool isInput) const {
  if (signature)
    for (const TensorMap *entry :
         elements(isInput ? signature->inputs() : signature->outputs()))
      if (entry->tensor_index() == tensor)
        return text(entry->name());
  return "";
}

FailureOr<int64_t> SignatureImporter::findTensor(StringRef name) const {
  SmallVector<std::string> names;
  for (int64_t i = 0; std::cmp_less(i, length(subgraph.tensors())); ++i)
    names.push_back(getName(i));
  if (auto *exact = llvm::find(names, name); exact != names.end())
    return exact - names.begin();
  for (auto [i, known] : llvm::enumerate(names))
    if (known == name.str() + ":0" || known + ":0" == name ||
        (!name.empty() &&
         (getAlias(i, true) == name || getAlias(i, false) == name)))
      return static_cast<int64_t>(i);
  return reportUnknownName(context, "tensor", name,
                           llvm::to_vector_of<StringRef>(names));
}

void SignatureImporter::prune(const ImportOptions &options, bool isCut) {
  DenseSet<int64_t> needed(llvm::from_range, outputs),
      fed(llvm::from_range, inputs);
  SmallVector<std::string> unconsumed;
  for (size_t i = length(subgraph.operators()); i-- > 0;) {
    const Operator *op = subgraph.operators()->Get(i);
    SmallVector<int64_t> results = integers(op->outputs());
    // An operator with no outputs is there for its effect, and a subgraph may
    // have one too.
    if (results.empty() || (!isCut && !file.getCallees(*op).empty()) ||
        llvm::any_of(results, [&](int64_t result) {
          return needed.contains(result) && !fed.contains(result);
        })) {
      operators.push_back(op);
      needed.insert_range(elements(op->inputs()));
    } else {
      unconsumed.push_back(getName(results[0]));
    }
  }
  std::ranges::reverse(operators);
  std::ranges::reverse(unconsumed);
  if (isCut)
    llvm::erase_if(inputs,
                   [&](int64_t input) { return !needed.contains(input); });
  if (options.showUnconsumedNodes)
    reportUnconsumedNodes(context, unconsumed);
}

LogicalResult SignatureImporter::select(const ImportOptions &options,
                                        Refusals &refusals) {
  if (failed(checkCalls()))
    return failure();
  bool isCut = !options.outputs.empty();
  if (isCut)
    outputs.clear();
  for (StringRef name : options.outputs) {
    FailureOr<int64_t> tensor = findTensor(name);
    if (failed(tensor))
      return failure();
    outputs.push_back(*tensor);
  }
  for (const InputShape &input : options.inputShapes) {
    FailureOr<int64_t> tensor = findTensor(input.name);
    if (failed(tensor))
      return failure();
    givenShapes[*tensor] = getTypeShape(input);
    SmallVector<int64_t> stored = integers(getTensor(*tensor).shape());
    ArrayRef<int64_t> given = givenShapes[*tensor];
    if (!given.empty() && given.size() == stored.size() && stored[0] == 1 &&
        given[0] != 1)
      newBatch = given[0];
    if (!llvm::is_contained(inputs, *tensor)) {
      inputs.push_back(*tensor);
      isCut = true;
    }
  }
  prune(options, isCut);
  findUnsupported(operators, refusals);
  return success();
}

DictionaryAttr SignatureImporter::getPortAttributes(int64_t tensor,
                                                    bool isInput) const {
  Builder b(context);
  std::string name = getName(tensor);
  NamedAttrList attributes;
  attributes.set(GraphDialect::kNameAttr, b.getStringAttr(name));
  if (StringRef alias = getAlias(tensor, isInput);
      !alias.empty() && alias != name)
    attributes.set(GraphDialect::kAliasAttr, b.getStringAttr(alias));
  // What a model computes from its shapes is folded, and would not follow them.
  SmallVector<int64_t> sizes = integers(getTensor(tensor).shape_signature());
  if (llvm::is_contained(sizes, -1) &&
      llvm::none_of(operators, [&](const Operator *op) {
        return file.getCode(*op) == BuiltinOperator::SHAPE;
      }))
    attributes.set(GraphDialect::kShapeSignatureAttr,
                   b.getDenseI64ArrayAttr(sizes));
  return attributes.getDictionary(context);
}

LogicalResult SignatureImporter::build(func::FuncOp function) {
  graph::GraphBuilder b(function.getLoc(), context);
  Block *body = b.createBlock(&function.getBody());
  for (int64_t tensor : inputs) {
    RankedTensorType type = file.getType(getTensor(tensor), getLoc(tensor));
    if (!type)
      return failure();
    if (auto given = givenShapes.find(tensor); given != givenShapes.end())
      type = type.clone(given->second);
    feed(tensor, body->addArgument(type, getLoc(tensor)));
  }
  for (const Operator *op : operators)
    if (failed(read(b, *op)))
      return failure();
  SmallVector<Value> results;
  for (int64_t tensor : outputs)
    if (!results.emplace_back(getOutput(b, tensor)))
      return failure();
  func::ReturnOp::create(b, function.getLoc(), results);

  function.setType(b.getFunctionType(body->getArgumentTypes(),
                                     ValueRange(results).getTypes()));
  function.setAllArgAttrs(llvm::map_to_vector(
      inputs, [&](int64_t tensor) { return getPortAttributes(tensor, true); }));
  function.setAllResultAttrs(llvm::map_to_vector(outputs, [&](int64_t tensor) {
    return getPortAttributes(tensor, false);
  }));
  // Folding leaves its operands behind.
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isOpTriviallyDead(op))
      op->erase();
  });
  return success();
}

namespace {
struct Entry {
  StringRef name;
  size_t subgraph;
  const SignatureDef *signature;
};
} // namespace

/// Returns the signatures, with one for the first subgraph in front: that is
/// what LiteRT runs by default.
static SmallVector<Entry> listEntries(const Model &model) {
  SmallVector<Entry> entries;
  llvm::StringSet<> names;
  for (const SignatureDef *signature : elements(model.signature_defs()))
    if (StringRef key = text(signature->signature_key());
        !key.empty() && names.insert(key).second)
      entries.push_back({key, signature->subgraph_index(), signature});
  std::ranges::stable_partition(
      entries, [](const Entry &entry) { return entry.subgraph == 0; });
  if ((entries.empty() || entries[0].subgraph != 0) && !names.contains("main"))
    entries.insert(entries.begin(), {"main", 0, nullptr});
  return entries;
}

OwningOpRef<ModuleOp>
xlakit::importTFLite(std::shared_ptr<const llvm::MemoryBuffer> buffer,
                     MLIRContext *context, const ImportOptions &options) {
  context->loadDialect<func::FuncDialect, GraphDialect>();
  std::optional<ModelFile> file = ModelFile::open(std::move(buffer), context);
  if (!file)
    return nullptr;

  SmallVector<Entry> entries = listEntries(file->getModel());
  if (!options.signature.empty()) {
    auto names = llvm::map_to_vector(entries, std::mem_fn(&Entry::name));
    llvm::erase_if(entries, [&](const Entry &entry) {
      return entry.name != options.signature;
    });
    if (entries.empty())
      return (void)reportUnknownName(context, "signature", options.signature,
                                     names),
             nullptr;
  }
  // A tensor's name means something in one subgraph only.
  if (!options.inputShapes.empty() || !options.outputs.empty())
    entries.truncate(1);

  OwningOpRef<ModuleOp> module = ModuleOp::create(UnknownLoc::get(context));
  (*module)->setDiscardableAttrs(file->getMetadata());
  // The signatures keep their names, whatever the variables are called.
  SmallVector<func::FuncOp> functions;
  for (const Entry &entry : entries)
    module->push_back(functions.emplace_back(func::FuncOp::create(
        module->getLoc(), entry.name, FunctionType::get(context, {}, {}))));
  Variables variables(*module);
  CustomOpCatalog customOps;
  if (failed(
          customOps.load(context, options.udoFiles, options.customOpLibraries)))
    return nullptr;
  ReadContext shared{*file, variables, customOps};

  Refusals refusals;
  SmallVector<SignatureImporter, 1> importers;
  for (const Entry &entry : entries)
    if (failed(importers.emplace_back(shared, entry.subgraph, entry.signature)
                   .select(options, refusals)))
      return nullptr;
  if (failed(refusals.report(context,
                             "the model has operators that are not supported",
                             "--out-node and --input-shape can cut them off")))
    return nullptr;

  for (auto [function, importer] : llvm::zip_equal(functions, importers))
    if (failed(importer.build(function)))
      return nullptr;
  return module;
}
