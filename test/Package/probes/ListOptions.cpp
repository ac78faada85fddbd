//===- ListOptions.cpp - LLVM's global options, once libraries are loaded -===//

#include "llvm/Support/CommandLine.h"

#include <dlfcn.h>

int main(int argc, char **argv) {
  for (int i = 1; i < argc; ++i)
    if (!dlopen(argv[i], RTLD_NOW))
      return llvm::errs() << dlerror() << "\n", 1;
  for (const auto &entry : llvm::cl::getRegisteredOptions())
    llvm::outs() << entry.second->ArgStr << "\n";
}
