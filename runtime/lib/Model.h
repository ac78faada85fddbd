//===- Model.h - A loaded model.so ------------------------------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_LIB_MODEL_H
#define XLAKIT_RUNTIME_LIB_MODEL_H

#include "ModuleABI.h"
#include "OpLibrary.h"
#include "Snapshot.h"

struct XlakitModel {
  xlart::abi::Library library;
  const xlart::abi::Module *module;
  xlart::abi::OpLibraries kernels;
};

#endif // XLAKIT_RUNTIME_LIB_MODEL_H
