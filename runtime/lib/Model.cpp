//===- Model.cpp - Loads model.so -----------------------------------------===//

#include "Model.h"

#include "ElfImage.h"
#include "Error.h"
#include "FileKinds.h"
#include "HostCPU.h"
#include "Text.h"

#include <cstring>
#include <dlfcn.h>

using namespace xlart;

static XlakitStatus load(const char *path, XlakitModel *&model) {
  auto refuse = [&](XlakitStatus status, const std::string &why) {
    return fail(status, quote(path) + " " + why);
  };
  abi::Snapshot file;
  if (!file.take(path))
    return refuse(errno == ENOMEM ? XLAKIT_OUT_OF_MEMORY : XLAKIT_BAD_MODEL,
                  std::string("can't be opened: ") + std::strerror(errno));
  std::string_view content = file.getContent();
  if (std::string what = describeForeignFile(content); !what.empty())
    return refuse(XLAKIT_BAD_MODEL, what);

  // The dynamic loader trusts its input, and would crash on a damaged file.
  std::optional<abi::ElfImage> image = abi::readElfImage(content);
  if (!image)
    return refuse(XLAKIT_BAD_MODEL,
                  "is not a compiled model, or is cut short; make one with "
                  "'xlakit compile'");
  if (image->note.version != abi::kVersion)
    return refuse(XLAKIT_INCOMPATIBLE, "has format version " +
                                           std::to_string(image->note.version) +
                                           ", but this runtime reads version " +
                                           std::to_string(abi::kVersion));
  if (std::memcmp(&image->note, &image->expectedNote, sizeof(abi::Note)) != 0)
    return refuse(XLAKIT_BAD_MODEL, "is damaged: its checksum does not match");
  if (std::string why = checkMachine(image->machine); !why.empty())
    return refuse(XLAKIT_INCOMPATIBLE, why);

  std::string problem = "it exports no model";
  abi::Library library = file.load(problem);
  const auto *module = static_cast<const abi::Module *>(
      library ? dlsym(library.get(), abi::kModuleSymbol) : nullptr);
  if (!module)
    return refuse(XLAKIT_BAD_MODEL, "can't be loaded: " + problem);
  if (std::string why = checkFeatures(module->cpuFeatures); !why.empty())
    return refuse(XLAKIT_INCOMPATIBLE, why);
  model = new XlakitModel{std::move(library), module, {}};
  return XLAKIT_OK;
}

XlakitStatus xlakitModelLoad(const char *path, XlakitModel **model) try {
  *model = nullptr;
  return load(path, *model);
} catch (const std::bad_alloc &) {
  return fail(XLAKIT_OUT_OF_MEMORY, "out of memory");
}

static XlakitStatus checkKernels(const std::string &problem) {
  return problem.empty() ? XLAKIT_OK : fail(XLAKIT_INVALID_ARGUMENT, problem);
}

XlakitStatus xlakitModelLoadOps(XlakitModel *model, const char *path) try {
  return checkKernels(model->kernels.load(path));
} catch (const std::bad_alloc &) {
  return fail(XLAKIT_OUT_OF_MEMORY, "out of memory");
}

XlakitStatus xlakitModelAddOps(XlakitModel *model,
                               const XlakitOpLibrary *library) try {
  return checkKernels(model->kernels.add(*library));
} catch (const std::bad_alloc &) {
  return fail(XLAKIT_OUT_OF_MEMORY, "out of memory");
}

void xlakitModelDestroy(XlakitModel *model) { delete model; }

const char *xlakitModelPlacement(const XlakitModel *model) {
  const abi::vulkan::Program *program = model->module->gpuProgram;
  return program ? program->placement.in(*program).data() : "";
}

int32_t xlakitModelSignatureCount(const XlakitModel *model) {
  return static_cast<int32_t>(model->module->entryCount);
}

const XlakitSignature *xlakitModelSignature(const XlakitModel *model,
                                            int32_t index) {
  if (index < 0 || index >= model->module->entryCount)
    return nullptr;
  return &model->module->entries[index].signature;
}
