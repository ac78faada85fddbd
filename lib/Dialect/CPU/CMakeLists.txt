xlakit_tablegen_pair(CPU.td Dialect dialect -dialect=cpu)
xlakit_tablegen_pair(CPU.td Interfaces op-interface)
xlakit_tablegen_pair(CPU.td "" op)
xlakit_tablegen(Passes.td .h.inc -gen-pass-decls -name CPU)

xlakit_add_library(XlaKitCPUDialect
  CPU.cpp
  ExpandMath.cpp
  Fuse.cpp
  GenerateDepthwise.cpp
  GenerateGemm.cpp
  GenerateKernels.cpp
  GenerateLoopNest.cpp
  KernelBuilder.cpp
  OutlineKernels.cpp
  VectorizeBody.cpp
  LINK XlaKitExecDialect XlaKitSupport
)
