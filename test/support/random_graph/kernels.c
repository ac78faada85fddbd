// The custom op of the random graphs: it reverses the order of all elements of
// a tensor, whatever their type.

#include "xlakit/custom_op.h"

static const char *run(const XlakitOpCall *call) {
  const XlakitOpTensor *input = &call->inputs[0], *output = &call->outputs[0];
  size_t count = 1;
  for (int32_t axis = 0; axis < input->rank; ++axis)
    count *= (size_t)input->dims[axis];
  if (output->bytes != input->bytes)
    return "got buffers of two lengths";
  for (size_t i = 0; i < count; ++i) {
    size_t width = input->bytes / count;
    memcpy((char *)output->data + i * width,
           (const char *)input->data + (count - 1 - i) * width, width);
  }
  return NULL;
}

static const char *getShape(const XlakitOpCall *call, int32_t output,
                            XlakitOpShape *shape) {
  (void)output;
  shape->rank = call->inputs[0].rank;
  for (int32_t axis = 0; axis < shape->rank; ++axis)
    shape->dims[axis] = call->inputs[0].dims[axis];
  return NULL;
}

static const XlakitOp kOps[] = {{"Flip", run, getShape}};

const XlakitOpLibrary xlakit_op_library = {XLAKIT_OP_VERSION, 1, kOps};
