// Kernels for the two custom ops of model.pbtxt. docs/custom-ops.md has the
// story.

#include "xlakit/custom_op.h"

static const char *checkTensors(const XlakitOpCall *call) {
  if (call->inputCount != 1 || call->outputCount != 1)
    return "must have one input and one output";
  if (call->inputs[0].type != XLAKIT_INT32 ||
      call->outputs[0].type != XLAKIT_INT32)
    return "must be on int32";
  return NULL;
}

// The runtime calls this before each run too, so the kernels can rely on it.
static const char *keepShape(const XlakitOpCall *call, int32_t output,
                             XlakitOpShape *shape) {
  if (call->inputCount != 1)
    return "must have one input";
  shape->rank = call->inputs[0].rank;
  for (int32_t dim = 0; dim < shape->rank; ++dim)
    shape->dims[dim] = call->inputs[0].dims[dim];
  return NULL;
}

// output = 3 * input. Unsigned arithmetic wraps, as TensorFlow's does.
static const char *runOwnOnednnMul(const XlakitOpCall *call) {
  const char *problem = checkTensors(call);
  if (problem)
    return problem;
  const uint32_t *input = call->inputs[0].data;
  uint32_t *output = call->outputs[0].data;
  for (size_t i = 0; i < call->outputs[0].bytes / sizeof *output; ++i)
    output[i] = 3 * input[i];
  return NULL;
}

// out[b, t, c] = 2 * in[b, t, c] + in[b, t - 1, c] - in[b, t - 2, c]
static const char *runFsmnForward(const XlakitOpCall *call) {
  const char *problem = checkTensors(call);
  if (problem)
    return problem;
  if (call->inputs[0].rank != 3)
    return "needs an input of shape [batch, time, channels]";
  const int64_t *dims = call->inputs[0].dims;
  const uint32_t *input = call->inputs[0].data;
  uint32_t *output = call->outputs[0].data;
  for (int64_t i = 0; i < dims[0] * dims[1] * dims[2]; ++i) {
    int64_t time = i / dims[2] % dims[1];
    output[i] = 2 * input[i] + (time >= 1 ? input[i - dims[2]] : 0) -
                (time >= 2 ? input[i - 2 * dims[2]] : 0);
  }
  return NULL;
}

static const XlakitOp kOps[] = {
    {"OwnOnednnMul", runOwnOnednnMul, keepShape},
    {"FsmnForward", runFsmnForward, keepShape},
};

const XlakitOpLibrary xlakit_op_library = {XLAKIT_OP_VERSION,
                                           sizeof kOps / sizeof kOps[0], kOps};
