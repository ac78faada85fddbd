//===- TFLiteFuzzer.cpp - Fuzzes .tflite models ---------------------------===//

#include "Harness.h"
#include "Target/TFLite/Import.h"
#include "Target/TFLite/ModelFile.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::fuzz;
using namespace mlir::xlakit::tflite;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  checkReader([&](MLIRContext *context) {
    return refine(*importTFLite(
        llvm::MemoryBuffer::getMemBufferCopy(toText(data, size)), context));
  });
  return 0;
}

template <typename T>
static void mutateList(std::vector<T> &list, T value, Random &random) {
  if (list.empty() || random.oneIn(4))
    list.insert(list.begin() + random.below(list.size() + 1), value);
  else if (random.oneIn(3))
    list.erase(list.begin() + random.below(list.size()));
  else
    random.pick(list) = value;
}

static void mutateQuantization(TensorT &tensor, Random &random) {
  if (!tensor.quantization)
    tensor.quantization = std::make_unique<QuantizationParametersT>();
  QuantizationParametersT &parameters = *tensor.quantization;
  if (random.oneIn(4))
    tensor.quantization.reset();
  else if (random.oneIn(4))
    parameters.quantized_dimension = static_cast<int32_t>(random.integer());
  else if (random.oneIn(3))
    mutateList(parameters.zero_point, random.integer(), random);
  else
    mutateList(parameters.scale, static_cast<float>(random.real()), random);
}

/// Makes the changes that move bytes, which would rarely pass the verifier.
static void mutateGraph(ModelT &model, SubGraphT &graph, Random &random) {
  auto anyTensor = [&] {
    return static_cast<int32_t>(random.below(graph.tensors.size()));
  };
  int32_t index = anyTensor();
  TensorT &tensor = *graph.tensors[index];
  OperatorT &op = *random.pick(graph.operators);
  std::function<void()> changes[] = {
      [&] {
        mutateList(tensor.shape, static_cast<int32_t>(random.integer()),
                   random);
      },
      [&] {
        mutateList(tensor.shape, static_cast<int32_t>(random.below(3)), random);
      },
      [&] { tensor.type = static_cast<tflite::TensorType>(random.below(20)); },
      [&] { mutateQuantization(tensor, random); },
      [&] { tensor = *graph.tensors[anyTensor()]; },
      [&] { tensor.is_variable = !tensor.is_variable; },
      [&] { tensor.buffer = random.below(model.buffers.size()); },
      [&] { mutateList(graph.inputs, index, random); },
      [&] { mutateList(graph.outputs, index, random); },
      [&] { mutateList(op.inputs, random.oneIn(4) ? -1 : index, random); },
      [&] {
        mutateList(random.oneIn(4) ? op.intermediates : op.outputs, index,
                   random);
      },
      [&] {
        op.builtin_options = random.pick(graph.operators)->builtin_options;
      },
      [&] {
        OperatorCodeT &code = *random.pick(model.operator_codes);
        code.deprecated_builtin_code = 0;
        code.builtin_code = static_cast<BuiltinOperator>(
            random.below(static_cast<size_t>(BuiltinOperator::MAX) + 1));
      },
      [&] {
        std::vector<uint8_t> &data = op.custom_options.empty()
                                         ? random.pick(model.buffers)->data
                                         : op.custom_options;
        std::string bytes(data.begin(), data.end());
        random.mutate(bytes);
        data.assign(bytes.begin(), bytes.end());
      }};
  random.pick(changes)();
}

/// Overwrites one field of some operator's options, whatever their type.
static void mutateOptions(uint8_t *file, Random &random) {
  const auto &graphs = *GetModel(file)->subgraphs();
  const auto *ops = graphs[random.below(graphs.size())]->operators();
  const auto *table = static_cast<const flatbuffers::Table *>(
      length(ops) ? ops->Get(random.below(ops->size()))->builtin_options()
                  : nullptr);
  const uint8_t *field =
      table ? table->GetAddressOf(
                  flatbuffers::FieldIndexToOffset(random.below(7)))
            : nullptr;
  int64_t value = random.integer();
  if (field)
    std::memcpy(file + (field - file), &value,
                (field - file) % 4 == 0 && random.oneIn(2) ? 4 : 1);
}

/// A union may have a type and no value, which the generated code can't pack.
static void dropEmptyUnions(SubGraphT &graph) {
  auto drop = [](auto &...unions) {
    ((unions.value ? void() : unions.Reset()), ...);
  };
  for (auto &op : graph.operators)
    drop(op->builtin_options, op->builtin_options_2);
  for (auto &tensor : graph.tensors)
    if (tensor->sparsity)
      for (auto &level : tensor->sparsity->dim_metadata)
        drop(level->array_segments, level->array_indices);
}

/// The verifier lets 64-bit lists be misaligned, and only the reader minds
/// that.
static bool canUnpack(const Model &model) {
  for (const SubGraph *graph : elements(model.subgraphs()))
    for (const Tensor *tensor : elements(graph->tensors()))
      if (const auto *parameters = tensor->quantization();
          parameters && parameters->zero_point() &&
          !isAddrAligned(llvm::Align(8), parameters->zero_point()->Data()))
        return false;
  return true;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size,
                                          size_t maxSize, unsigned seed) {
  Random random(seed);
  flatbuffers::Verifier verifier(data, size);
  if (random.oneIn(5) || !VerifyModelBuffer(verifier) ||
      !canUnpack(*GetModel(data)))
    return LLVMFuzzerMutate(data, size, maxSize);
  std::unique_ptr<ModelT> model = UnPackModel(data);
  for (auto &each : model->subgraphs)
    dropEmptyUnions(*each);
  SubGraphT *graph =
      model->subgraphs.empty() ? nullptr : random.pick(model->subgraphs).get();
  if (!graph || graph->tensors.empty() || graph->operators.empty() ||
      model->buffers.empty() || model->operator_codes.empty())
    return LLVMFuzzerMutate(data, size, maxSize);
  bool changesOptions = random.oneIn(5);
  for (bool more = !changesOptions; more; more = random.oneIn(4))
    mutateGraph(*model, *graph, random);
  flatbuffers::FlatBufferBuilder builder;
  builder.ForceDefaults(changesOptions);
  FinishModelBuffer(builder, Model::Pack(builder, model.get()));
  if (changesOptions)
    mutateOptions(builder.GetBufferPointer(), random);
  return finishMutation(toText(builder.GetBufferPointer(), builder.GetSize()),
                        data, size, maxSize);
}
