//===- GraphDefFuzzer.cpp - Fuzzes binary and text GraphDefs --------------===//

#include "ProtoMutator.h"
#include "Target/TensorFlow/GraphImporter.h"
#include "Target/TensorFlow/Import.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::fuzz;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  checkReader([&](MLIRContext *context) {
    return refine(*importGraphDef({toText(data, size), "model"}, context));
  });
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size,
                                          size_t maxSize, unsigned seed) {
  google::protobuf::LogSilencer silencer;
  Random random(seed);
  tensorflow::GraphDef graph;
  std::string error;
  if (random.oneIn(10) ||
      !tensorflow::parseMessage(toText(data, size), graph, error))
    return LLVMFuzzerMutate(data, size, maxSize);
  mutateFields(graph, random);
  return finishMutation(random.oneIn(20) ? graph.DebugString()
                                         : graph.SerializeAsString(),
                        data, size, maxSize);
}
