//===- OpLibrary.cpp - Kernel libraries for custom ops --------------------===//

#include "OpLibrary.h"

#include <dlfcn.h>
#include <filesystem>
#include <span>

namespace xlart::abi {

std::string OpLibraries::load(const std::string &path) {
  // With no slash, the loader would search its own folders.
  void *handle = dlopen((std::filesystem::path(".") / path).c_str(), RTLD_NOW);
  if (!handle)
    return "the kernel library '" + path + "' can't be loaded: " + dlerror();
  handles.emplace_back(handle, dlclose);
  const auto *library =
      static_cast<const XlakitOpLibrary *>(dlsym(handle, "xlakit_op_library"));
  if (!library)
    return "'" + path +
           "' is not a kernel library: it does not define xlakit_op_library";
  std::string problem = add(*library);
  return problem.empty() ? "" : "'" + path + "': " + problem;
}

std::string OpLibraries::add(const XlakitOpLibrary &library) {
  if (library.version != XLAKIT_OP_VERSION)
    return "the kernels are for version " + std::to_string(library.version) +
           " of custom_op.h, but this is version " +
           std::to_string(XLAKIT_OP_VERSION);
  std::span list(library.ops, library.ops ? std::max(library.count, 0) : 0);
  for (const XlakitOp &op : list)
    if (!op.name || !op.run)
      return "each op in xlakit_op_library needs a name and a function to run";
  for (const XlakitOp &op : list)
    ops.push_back(&op);
  return "";
}

const XlakitOp *OpLibraries::find(std::string_view name) const {
  for (const XlakitOp *op : ops)
    if (op->name == name)
      return op;
  return nullptr;
}

std::string getShape(const XlakitOp &op, const XlakitOpCall &call,
                     int32_t output, XlakitOpShape &shape) {
  shape = {{}, -1};
  if (const char *message = op.getShape(&call, output, &shape))
    return std::string(op.name) + ": " + message;
  if (shape.rank < 0 || shape.rank > XLAKIT_OP_MAX_RANK)
    return "the shape function of " + std::string(op.name) +
           " must set a rank from 0 to " + std::to_string(XLAKIT_OP_MAX_RANK);
  return "";
}

} // namespace xlart::abi
