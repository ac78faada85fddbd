// A program against release 0.1, which calls each function of runtime.h.
// Usage: client MODEL KERNELS, where MODEL is client.mlir, compiled.

#include "xlakit/custom_op.h"
#include "xlakit/runtime.h"

#include <stdio.h>
#include <stdlib.h>

static void check(int holds, const char *condition) {
  if (holds)
    return;
  fprintf(stderr, "failed: %s\nlast error: %s\n", condition,
          xlakitErrorMessage());
  exit(1);
}
#define CHECK(condition) check(condition, #condition)

static int equal(const char *a, const char *b) { return strcmp(a, b) == 0; }

static void checkInterface(const XlakitModel *model) {
  CHECK(xlakitModelSignatureCount(model) == 2);
  CHECK(equal(xlakitModelPlacement(model), ""));
  const XlakitSignature *first = xlakitModelSignature(model, 0);
  CHECK(equal(first->name, "main"));
  CHECK(first->inputCount == 1 && first->outputCount == 2);
  CHECK(equal(first->outputs[1].name, "total"));
  const XlakitPort *x = &first->inputs[0];
  CHECK(equal(x->name, "x") && equal(x->alias, "values"));
  CHECK(x->rank == 1 && x->dims[0] == -1);
  CHECK(x->scale == 0 && x->zeroPoint == 0);
  CHECK(equal(xlakitTypeName(x->type), "float32"));
  CHECK(xlakitTypeSize(x->type) == sizeof(float));
}

/// Adds 7 to the model's total, and returns that.
static float runMain(XlakitInstance *instance) {
  const float values[] = {3, 4};
  const int64_t size = 2;
  XlakitTensor input = {values, &size, 1, XLAKIT_FLOAT32}, outputs[2];
  CHECK(xlakitInstanceRun(instance, 0, &input, 1, outputs, 2) == XLAKIT_OK);
  CHECK(outputs[0].rank == 1 && outputs[0].dims[0] == 4);
  for (int i = 0; i < 4; ++i)
    CHECK(((const float *)outputs[0].data)[i] == values[i / 2]);
  return *(const float *)outputs[1].data;
}

static XlakitStatus runSquares(XlakitInstance *instance, int32_t count) {
  XlakitTensor input = {&count, NULL, 0, XLAKIT_INT32}, output;
  XlakitStatus status = xlakitInstanceRun(instance, 1, &input, 1, &output, 1);
  if (status != XLAKIT_OK)
    return status;
  CHECK(output.type == XLAKIT_INT32 && output.dims[0] == count);
  for (int32_t i = 0; i < count; ++i)
    CHECK(((const int32_t *)output.data)[i] == i * i);
  return status;
}

static void countCustomOps(void *count, const XlakitEvent *event) {
  CHECK(event->nanoseconds >= 0 && event->flops >= 0 && event->bytes >= 0);
  *(int *)count += equal(event->node, "twice") && equal(event->kind, "custom");
}

static void checkRuns(XlakitInstance *instance) {
  CHECK(equal(xlakitInstanceDevice(instance), ""));
  int customOps = 0;
  xlakitInstanceSetProfiler(instance, countCustomOps, &customOps);
  CHECK(runMain(instance) == 107);
  xlakitInstanceSetProfiler(instance, NULL, NULL);
  CHECK(runMain(instance) == 114);
  CHECK(customOps == 1);
  xlakitInstanceReset(instance);
  CHECK(runMain(instance) == 107);

  CHECK(runSquares(instance, 20) == XLAKIT_OK);
  CHECK(runSquares(instance, -1) == XLAKIT_NODE_FAILED);
  CHECK(equal(xlakitErrorNode(), "guard"));
  CHECK(equal(xlakitErrorMessage(), "count is negative"));
  xlakitInstanceCancel(instance);
  CHECK(runSquares(instance, 5) == XLAKIT_CANCELLED);
  xlakitInstanceSetMaxLoopIterations(instance, 5);
  CHECK(runSquares(instance, 6) == XLAKIT_LOOP_LIMIT);
  CHECK(equal(xlakitErrorNode(), "loop"));
  CHECK(runSquares(instance, 5) == XLAKIT_OK);
  CHECK(xlakitInstanceRun(instance, 1, NULL, 0, NULL, 0) ==
        XLAKIT_INVALID_ARGUMENT);
}

static void checkDevice(void *user, const char *name, const char *description) {
  CHECK(*name && description);
}

int main(int argc, char **argv) {
  CHECK(argc == 3);
  XlakitModel *model = NULL;
  XlakitInstance *instance = NULL;
  CHECK(xlakitModelLoad(argv[2], &model) == XLAKIT_BAD_MODEL);

  CHECK(xlakitModelLoad(argv[1], &model) == XLAKIT_OK);
  checkInterface(model);
  CHECK(xlakitInstanceCreate(model, 2, &instance) == XLAKIT_MISSING_KERNEL);
  CHECK(xlakitModelLoadOps(model, argv[2]) == XLAKIT_OK);
  CHECK(xlakitInstanceCreate(model, 2, &instance) == XLAKIT_OK);
  checkRuns(instance);
  xlakitInstanceDestroy(instance);
  xlakitModelDestroy(model);

  CHECK(xlakitModelLoad(argv[1], &model) == XLAKIT_OK);
  CHECK(xlakitModelAddOps(model, &xlakit_op_library) == XLAKIT_OK);
  CHECK(xlakitInstanceCreateOnDevice(model, 0, -1, &instance) == XLAKIT_OK);
  checkRuns(instance);
  xlakitInstanceDestroy(instance);
  xlakitModelDestroy(model);

  XlakitStatus status = xlakitListDevices(checkDevice, NULL);
  CHECK(status == XLAKIT_OK || status == XLAKIT_DEVICE_FAILED);
  puts("passed");
  return 0;
}
