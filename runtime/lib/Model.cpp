//===- Model.cpp - Loads model.so -----------------------------------------===//

#include "Model.h"

#include "ElfImage.h"
#include "Error.h"
#include "FileKinds.h"
#include "HostCPU.h"

#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>
#include <filesystem>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace xlart;

namespace {
struct Unmap {
  size_t size = 0;
  void operator()(char *bytes) const { munmap(bytes, size); }
};
using Mapping = std::unique_ptr<char, Unmap>;
} // namespace

/// Gives no bytes for what is empty, or is no regular file.
static Mapping map(int file, size_t size) {
  void *bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  return bytes == MAP_FAILED ? Mapping()
                             : Mapping(static_cast<char *>(bytes), {size});
}

/// dlopen reuses a loaded library of the same name, even if the file has since
/// been replaced. So spell the inode into the path, in steps that go nowhere.
static std::string getLoaderPath(const char *path, ino_t inode) {
  std::filesystem::path file = std::filesystem::path(".") / path;
  std::string spelled = file.parent_path().string() + "/";
  for (; inode != 0; inode >>= 1)
    spelled += inode & 1 ? "./" : "/";
  return spelled + file.filename().string();
}

static XlakitStatus load(const char *path, XlakitModel *&model) {
  auto refuse = [&](XlakitStatus status, const std::string &why) {
    return fail(status, "'" + std::string(path) + "' " + why);
  };
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return refuse(XLAKIT_BAD_MODEL,
                  std::string("can't be opened: ") + std::strerror(errno));
  struct stat info = {};
  Mapping mapping =
      fstat(file, &info) == 0 ? map(file, info.st_size) : Mapping();
  close(file);
  std::string_view content(mapping.get(), mapping.get_deleter().size);
  if (std::string what = describeForeignFile(content); !what.empty())
    return refuse(XLAKIT_BAD_MODEL, what);

  // The dynamic loader trusts its input, and would crash on a damaged file.
  std::optional<abi::ElfImage> image = abi::readElfImage(content);
  mapping.reset();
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

  std::unique_ptr<void, int (*)(void *)> library(
      dlopen(getLoaderPath(path, info.st_ino).c_str(), RTLD_NOW), dlclose);
  const auto *module = static_cast<const abi::Module *>(
      library ? dlsym(library.get(), abi::kModuleSymbol) : nullptr);
  if (!module)
    return refuse(XLAKIT_BAD_MODEL,
                  std::string("can't be loaded: ") + dlerror());
  if (std::string why = checkFeatures(module->cpuFeatures); !why.empty())
    return refuse(XLAKIT_INCOMPATIBLE, why);
  model = new XlakitModel{library.release(), module, {}};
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

void xlakitModelDestroy(XlakitModel *model) {
  if (model)
    dlclose(model->library);
  delete model;
}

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
