xlakit_tablegen(Passes.td .h.inc -gen-pass-decls -name CPU)

xlakit_add_library(XlaKitCPUTransforms
  ChainLayers.cpp
  Fuse.cpp
  OutlineKernels.cpp
  SplitReductions.cpp
  WriteInPlace.cpp
  LINK XlaKitCPUDialect XlaKitExecDialect XlaKitExecUtils XlaKitGraphUtils
)
