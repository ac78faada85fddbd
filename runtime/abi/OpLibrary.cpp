//===- OpLibrary.cpp - Kernel libraries for custom ops --------------------===//

#include "OpLibrary.h"

#include "Snapshot.h"

#include <cstring>
#include <dlfcn.h>
#include <functional>
#include <mutex>
#include <pthread.h>
#include <span>

namespace xlart::abi {

namespace {
struct LoadedLibrary {
  Snapshot file;
  Library code;
};
} // namespace

/// Files with one content share their code and its globals, as they would if
/// the loader saw the files themselves.
static std::shared_ptr<LoadedLibrary> loadOnce(const std::string &path,
                                               std::string &problem) {
  auto library = std::make_shared<LoadedLibrary>();
  if (!library->file.take(path))
    return problem = std::strerror(errno), nullptr;
  static std::mutex mutex;
  static auto &loaded = *new std::vector<std::weak_ptr<LoadedLibrary>>;
  [[maybe_unused]] static int survivesFork =
      pthread_atfork(nullptr, nullptr, [] { std::construct_at(&mutex); });
  std::scoped_lock lock(mutex);
  std::erase_if(loaded, std::mem_fn(&std::weak_ptr<LoadedLibrary>::expired));
  for (const std::weak_ptr<LoadedLibrary> &each : loaded)
    if (std::shared_ptr<LoadedLibrary> other = each.lock();
        other && other->file.getContent() == library->file.getContent())
      return other;
  library->code = library->file.load(problem);
  if (!library->code)
    return nullptr;
  loaded.push_back(library);
  return library;
}

std::string OpLibraries::load(const std::string &path) {
  std::string problem;
  std::shared_ptr<LoadedLibrary> library = loadOnce(path, problem);
  if (!library)
    return "the kernel library '" + path + "' can't be loaded: " + problem;
  const auto *table = static_cast<const XlakitOpLibrary *>(
      dlsym(library->code.get(), "xlakit_op_library"));
  if (!table)
    return "'" + path +
           "' is not a kernel library: it does not define xlakit_op_library";
  if (problem = add(*table); !problem.empty())
    return "'" + path + "': " + problem;
  sources.back() = {table, path, library};
  return "";
}

static std::span<const XlakitOp> getOps(const XlakitOpLibrary &library) {
  return {library.ops,
          library.ops + (library.ops ? std::max(library.count, 0) : 0)};
}

std::string OpLibraries::add(const XlakitOpLibrary &library) {
  if (library.version != XLAKIT_OP_VERSION)
    return "the kernels are for version " + std::to_string(library.version) +
           " of custom_op.h, but this is version " +
           std::to_string(XLAKIT_OP_VERSION);
  for (const XlakitOp &op : getOps(library))
    if (!op.name || !op.run)
      return "each op in xlakit_op_library needs a name and a function to run";
  sources.push_back({&library, "", nullptr});
  return "";
}

const XlakitOp *OpLibraries::find(std::string_view name) const {
  for (const Source &source : sources)
    for (const XlakitOp &op : getOps(*source.table))
      if (op.name == name)
        return &op;
  return nullptr;
}

std::string OpLibraries::findConflict(std::string_view name) const {
  const XlakitOp *first = find(name);
  std::string places;
  bool differs = false;
  for (const Source &source : sources)
    for (const XlakitOp &op : getOps(*source.table)) {
      if (op.name != name)
        continue;
      differs |= op.run != first->run || op.getShape != first->getShape;
      if (!source.path.empty())
        places += (places.empty() ? ", in '" : " and '") + source.path + "'";
    }
  return differs ? "there are different kernels for '" + std::string(name) +
                       "'" + places + "; give only one"
                 : "";
}

std::vector<const XlakitOpLibrary *> OpLibraries::getTables() const {
  std::vector<const XlakitOpLibrary *> tables;
  tables.reserve(sources.size());
  for (const Source &source : sources)
    tables.push_back(source.table);
  return tables;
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
