//===- SavedModel.cpp - Reads SavedModel folders --------------------------===//

#include "Support/Limits.h"
#include "Support/Names.h"
#include "Target/TensorFlow/Checkpoint.h"
#include "Target/TensorFlow/GraphImporter.h"
#include "Target/TensorFlow/Import.h"
#include "Target/TensorFlow/MainOp.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InterleavedRange.h"
#include "llvm/Support/Path.h"

#include <map>

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::tensorflow;

//===----------------------------------------------------------------------===//
// Variables
//===----------------------------------------------------------------------===//

namespace {

/// Finds each variable's place in the checkpoint by following the graph that
/// would restore it. Names are no guide: TF2 saves by the path to an object.
class Variables {
public:
  Variables(const MetaGraphDef &meta, const GraphIndex &index,
            std::string prefix)
      : prefix(std::move(prefix)) {
    if (std::optional<TensorId> restore =
            index.find(meta.saver_def().restore_op_name()))
      trace(index, index.findNeeded(*restore), {});
  }

  FailureOr<ElementsAttr> read(const NodeDef &variable, Location loc);

private:
  struct Place {
    StringRef name, slice;
  };
  /// `arguments` are the variables that the function of `index` was given.
  void trace(const GraphIndex &index, const std::vector<bool> &needed,
             ArrayRef<const NodeDef *> arguments);

  std::string prefix;
  llvm::StringMap<Place> places;
  DenseSet<const FunctionDef *> traced;
  std::unique_ptr<Checkpoint> checkpoint;
};

} // namespace

/// Returns string number `position` of the constant that is input `k` of
/// `node`.
static StringRef findString(const GraphIndex &index, const NodeDef &node, int k,
                            int position) {
  std::optional<TensorId> id = findSource(index, &node, k);
  const AttrValue *value =
      id && id->node >= 0 ? findAttribute(index[id->node], "value") : nullptr;
  if (!value || value->tensor().string_val().empty())
    return "";
  return value->tensor().string_val(
      std::min(position, value->tensor().string_val_size() - 1));
}

void Variables::trace(const GraphIndex &index, const std::vector<bool> &needed,
                      ArrayRef<const NodeDef *> arguments) {
  auto findVariable = [&](const NodeDef &node, int k) -> const NodeDef * {
    std::optional<TensorId> id = findSource(index, &node, k);
    if (id && id->node == TensorId::kArgument)
      return id->port < std::ssize(arguments) ? arguments[id->port] : nullptr;
    return id ? &index[id->node] : nullptr;
  };
  for (int i = 0; i < index.size(); ++i) {
    const NodeDef &node = index[i];
    if (!needed[i])
      continue;
    constexpr size_t kMaxFunctions = 1000;
    const AttrValue *callee = findAttribute(node, "f");
    const FunctionDef *function =
        callee ? index.findFunction(callee->func().name()) : nullptr;
    if (function && traced.size() < kMaxFunctions &&
        traced.insert(function).second)
      trace(GraphIndex(index, *function),
            std::vector<bool>(function->node_def_size(), true),
            llvm::map_to_vector(llvm::seq(node.input_size()),
                                [&](int k) { return findVariable(node, k); }));
    if (node.op() != "Assign" && node.op() != "AssignVariableOp")
      continue;
    const NodeDef *variable = findVariable(node, 0);
    std::optional<TensorId> value = findSource(index, &node, 1);
    if (variable && value && value->node >= 0 &&
        index[value->node].op() == "RestoreV2")
      places[getVariableKey(*variable)] = {
          findString(index, index[value->node], 1, value->port),
          findString(index, index[value->node], 2, value->port)};
  }
}

FailureOr<ElementsAttr> Variables::read(const NodeDef &variable, Location loc) {
  auto place = places.find(getVariableKey(variable));
  if (place == places.end())
    return ElementsAttr();
  if (!checkpoint)
    checkpoint = Checkpoint::open(prefix, loc);
  if (!checkpoint)
    return failure();
  ElementsAttr value =
      checkpoint->read(place->second.name, place->second.slice, loc);
  if (!value)
    return failure();
  return value;
}

//===----------------------------------------------------------------------===//
// Graphs and signatures
//===----------------------------------------------------------------------===//

static MetaGraphDef *chooseGraph(SavedModel &model,
                                 std::vector<std::string> tags,
                                 MLIRContext *context) {
  if (tags.empty() && model.meta_graphs_size() == 1)
    return model.mutable_meta_graphs(0);
  if (tags.empty())
    tags = {"serve"};
  SmallVector<std::string> known;
  for (MetaGraphDef &meta : *model.mutable_meta_graphs()) {
    if (std::ranges::is_permutation(meta.meta_info_def().tags(), tags))
      return &meta;
    known.push_back("'" + llvm::join(meta.meta_info_def().tags(), ",") + "'");
  }
  emitError(UnknownLoc::get(context))
      << "no graph has the tags '" << llvm::join(tags, ",")
      << "'; give --tags one of " << llvm::join(known, ", ");
  return nullptr;
}

static LogicalResult
addPorts(const google::protobuf::Map<std::string, TensorInfo> &tensors,
         const GraphIndex &index, std::vector<Selection::Port> &ports,
         MLIRContext *context) {
  for (const auto &[name, info] : tensors) {
    std::optional<TensorId> id = index.find(info.name());
    if (!id || id->port == TensorId::kControl)
      return emitError(UnknownLoc::get(context))
             << "the signature's '" << name
             << "' is sparse or ragged, or is not in the graph";
    ports.push_back({name, *id, &info});
  }
  std::ranges::sort(ports, {}, &Selection::Port::name);
  return success();
}

static LogicalResult chooseSignature(const MetaGraphDef &meta,
                                     const GraphIndex &index,
                                     const ImportOptions &options,
                                     Selection &selection,
                                     MLIRContext *context) {
  SmallVector<StringRef> keys;
  for (const auto &[key, signature] : meta.signature_def())
    if (!key.starts_with("__"))
      keys.push_back(key);
  llvm::sort(keys);
  if (!options.signature.empty())
    selection.name = options.signature;
  else if (keys.size() == 1)
    selection.name = keys[0];
  if (!llvm::is_contained(keys, selection.name)) {
    if (options.signature.empty() && (keys.empty() || !options.outputs.empty()))
      return success();
    return emitError(UnknownLoc::get(context))
           << "the model has no signature '" << selection.name
           << "'; give --signature one of '" << llvm::join(keys, "', '") << "'";
  }
  const SignatureDef &signature = meta.signature_def().at(selection.name);
  return success(succeeded(addPorts(signature.inputs(), index, selection.inputs,
                                    context)) &&
                 succeeded(addPorts(signature.outputs(), index,
                                    selection.outputs, context)));
}

OwningOpRef<ModuleOp> xlakit::importSavedModel(StringRef path,
                                               MLIRContext *context,
                                               const ImportOptions &options) {
  SmallString<128> file = path;
  if (llvm::sys::fs::is_directory(path)) {
    llvm::sys::path::append(file, "saved_model.pb");
    if (!llvm::sys::fs::exists(file) && llvm::sys::fs::exists(file + "txt"))
      file += "txt";
  }
  auto content = readFile(file, kMaxParsedBytes);
  if (!content)
    return emitError(UnknownLoc::get(context),
                     "'" + file + "' " + llvm::toString(content.takeError())),
           nullptr;
  auto model = std::make_shared<SavedModel>();
  std::string ignored;
  if (!parseMessage((*content)->getBuffer(), *model, ignored) ||
      model->meta_graphs().empty() ||
      model->meta_graphs(0).graph_def().node().empty() ||
      model->meta_graphs(0).graph_def().node(0).op().empty())
    return model.reset(), importGraphDef(**content, context, options);

  MetaGraphDef *meta = chooseGraph(*model, options.tags, context);
  if (!meta)
    return nullptr;
  GraphIndex index(meta->graph_def());
  Selection selection;
  if (failed(chooseSignature(*meta, index, options, selection, context)))
    return nullptr;
  llvm::sys::path::remove_filename(file);
  llvm::sys::path::append(file, "variables", "variables");
  Variables variables(*meta, index, file.c_str());
  selection.readVariable = std::bind_front(&Variables::read, &variables);
  // Each node keeps its number, so the selection stays valid.
  selection.checks = applyMainOp(*meta, index);
  return importGraph({model, &meta->graph_def()}, GraphIndex(meta->graph_def()),
                     selection, options, context);
}
