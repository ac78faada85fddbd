// Kernels for the tests, all on float32.

#include "xlakit/custom_op.h"

static size_t count(const XlakitOpTensor *tensor) {
  return tensor->bytes / sizeof(float);
}

static int64_t getTimes(const XlakitOpCall *call) {
  return xlakitOpFindAttribute(call, "times")->ints[0];
}

// Repeats each column.
static const char *runRepeat(const XlakitOpCall *call) {
  const float *input = call->inputs[0].data;
  float *output = call->outputs[0].data;
  if (count(&call->outputs[0]) != count(&call->inputs[0]) * getTimes(call))
    return "the output has the wrong size";
  for (size_t i = 0; i < count(&call->outputs[0]); ++i)
    output[i] = input[i / getTimes(call)];
  return NULL;
}

static const char *getRepeatShape(const XlakitOpCall *call, int32_t output,
                                  XlakitOpShape *shape) {
  const int64_t *dims = call->inputs[0].dims;
  *shape = (XlakitOpShape){
      {dims[0], dims[1] < 0 ? -1 : dims[1] * getTimes(call)}, 2};
  return NULL;
}

// Gives the input plus each of `offsets`.
static const char *runFork(const XlakitOpCall *call) {
  const XlakitOpAttribute *offsets = xlakitOpFindAttribute(call, "offsets");
  if (offsets->count != call->outputCount ||
      strcmp(xlakitOpFindAttribute(call, "mode")->strings[0], "add") != 0)
    return "the attributes are wrong";
  const float *input = call->inputs[0].data;
  for (int64_t k = 0; k < call->outputCount; ++k)
    for (size_t i = 0; i < count(&call->outputs[k]); ++i)
      ((float *)call->outputs[k].data)[i] =
          input[i] + (float)offsets->floats[k];
  return NULL;
}

static const char *runHalve(const XlakitOpCall *call) {
  const float *input = call->inputs[0].data;
  for (size_t i = 0; i < count(&call->outputs[0]); ++i) {
    if (input[i] < 0)
      return "an element is negative";
    ((float *)call->outputs[0].data)[i] = input[i] / 2;
  }
  return NULL;
}

// Stands for a fault in fusion. It copies its input rightly only in the three
// runs of `xlakit verify` that keep all nodes apart.
static const char *runFickle(const XlakitOpCall *call) {
  static int calls = 0;
  ++calls;
  memcpy(call->outputs[0].data, call->inputs[0].data, call->outputs[0].bytes);
  if (calls < 2 || calls > 4)
    *(float *)call->outputs[0].data += 1;
  return NULL;
}

static const XlakitOp kOps[] = {{"Repeat", runRepeat, NULL},
                                {"ShapedRepeat", runRepeat, getRepeatShape},
                                {"Fork", runFork, NULL},
                                {"Fickle", runFickle, NULL},
                                {"Halve", runHalve, NULL}};

const XlakitOpLibrary xlakit_op_library = {XLAKIT_OP_VERSION, 5, kOps};
