//===- Allocator.cpp - Keeps the compiler on the process's malloc ---------===//
//
// RTLD_DEEPBIND would have LLVM call libc's `free`, even on what libc itself
// got from a preloaded allocator such as tcmalloc. This module is searched
// before libc, so its definitions can pass each call on to the process's.
//
//===----------------------------------------------------------------------===//

#include <cstdlib>
#include <dlfcn.h>

template <auto &Function, typename... Arguments>
static auto callGlobal(const char *name, Arguments... arguments) {
  static auto *const global = reinterpret_cast<decltype(&Function)>(
      dlsym(dlopen(nullptr, RTLD_NOW), name));
  return global(arguments...);
}

#pragma GCC visibility push(default)
extern "C" {

void *malloc(size_t size) noexcept {
  return callGlobal<malloc>(__func__, size);
}
void *calloc(size_t count, size_t size) noexcept {
  return callGlobal<calloc>(__func__, count, size);
}
void *realloc(void *memory, size_t size) noexcept {
  return callGlobal<realloc>(__func__, memory, size);
}
void *aligned_alloc(size_t alignment, size_t size) noexcept {
  return callGlobal<aligned_alloc>(__func__, alignment, size);
}
int posix_memalign(void **memory, size_t alignment, size_t size) noexcept {
  return callGlobal<posix_memalign>(__func__, memory, alignment, size);
}
void free(void *memory) noexcept { callGlobal<free>(__func__, memory); }

} // extern "C"
#pragma GCC visibility pop
