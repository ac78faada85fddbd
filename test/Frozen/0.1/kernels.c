// Two kernels that repeat each float of a vector `times` times. Only Repeat
// knows its output's shape.

#include "xlakit/custom_op.h"

static const char *run(const XlakitOpCall *call) {
  const XlakitOpAttribute *times = xlakitOpFindAttribute(call, "times");
  const XlakitOpTensor *input = &call->inputs[0], *output = &call->outputs[0];
  if (!times || times->count != 1 || call->inputCount != 1 ||
      call->outputCount != 1 || input->type != XLAKIT_FLOAT32 ||
      output->bytes != input->bytes * times->ints[0])
    return "got the wrong arguments";
  const float *from = input->data;
  float *to = output->data;
  for (int64_t i = 0; i < output->dims[0]; ++i)
    to[i] = from[i / times->ints[0]];
  return NULL;
}

static const char *getShape(const XlakitOpCall *call, int32_t output,
                            XlakitOpShape *shape) {
  int64_t size = call->inputs[0].dims[0];
  shape->rank = 1;
  shape->dims[0] =
      size < 0 ? -1 : size * xlakitOpFindAttribute(call, "times")->ints[0];
  return NULL;
}

static const XlakitOp kOps[] = {{"Repeat", run, getShape},
                                {"Stretch", run, NULL}};

const XlakitOpLibrary xlakit_op_library = {XLAKIT_OP_VERSION, 2, kOps};
