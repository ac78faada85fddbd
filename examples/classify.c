// Loads a compiled model and prints the class that it gives to one input.
//
//   cc classify.c -I runtime/include -L build/lib -lxlakit_runtime -o classify
//   classify model.so input.raw
//
// The model has one float32 input of static shape, and one float32 output. The
// file holds the input's values, as NumPy's `array.tofile` writes them.

#include <stdio.h>
#include <stdlib.h>
#include <xlakit/runtime.h>

static size_t countElements(const int64_t *dims, int32_t rank) {
  size_t count = 1;
  for (int32_t i = 0; i < rank; ++i)
    count *= dims[i];
  return count;
}

static void check(XlakitStatus status) {
  if (status != XLAKIT_OK) {
    fprintf(stderr, "error: %s %s\n", xlakitErrorNode(), xlakitErrorMessage());
    exit(1);
  }
}

static float *readFloats(const char *path, size_t count) {
  float *values = calloc(count, sizeof(float));
  FILE *file = fopen(path, "rb");
  if (!values || !file || fread(values, sizeof(float), count, file) != count) {
    fprintf(stderr, "error: can't read %zu floats from %s\n", count, path);
    exit(1);
  }
  fclose(file);
  return values;
}

int main(int argc, char **argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: classify model.so input.raw\n");
    return 2;
  }
  XlakitModel *model = NULL;
  XlakitInstance *instance = NULL;
  check(xlakitModelLoad(argv[1], &model));
  check(xlakitInstanceCreate(model, /*threads=*/1, &instance));

  const XlakitPort *port = &xlakitModelSignature(model, 0)->inputs[0];
  float *values = readFloats(argv[2], countElements(port->dims, port->rank));
  XlakitTensor input = {values, port->dims, port->rank, XLAKIT_FLOAT32}, output;
  check(xlakitInstanceRun(instance, /*signature=*/0, &input, 1, &output, 1));

  const float *scores = output.data;
  size_t best = 0;
  for (size_t i = 1; i < countElements(output.dims, output.rank); ++i)
    if (scores[i] > scores[best])
      best = i;
  printf("class %zu, score %.4f\n", best, scores[best]);

  free(values);
  xlakitInstanceDestroy(instance);
  xlakitModelDestroy(model);
  return 0;
}
