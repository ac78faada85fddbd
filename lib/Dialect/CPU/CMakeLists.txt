xlakit_tablegen_pair(CPU.td Dialect dialect -dialect=cpu)
xlakit_tablegen_pair(CPU.td Enums enum)
xlakit_tablegen_pair(CPU.td Interfaces op-interface)
xlakit_tablegen_pair(CPU.td "" op)
xlakit_tablegen(Passes.td .h.inc -gen-pass-decls -name CPU)

xlakit_add_library(XlaKitCPUDialect
  CPU.cpp
  ChainLayers.cpp
  ExpandMath.cpp
  Fuse.cpp
  GenerateChain.cpp
  GenerateDepthwise.cpp
  GenerateGemm.cpp
  GenerateKernels.cpp
  GenerateLoopNest.cpp
  GenerateWinograd.cpp
  KernelBuilder.cpp
  OutlineKernels.cpp
  Polynomials.cpp
  VectorizeBody.cpp
  WriteInPlace.cpp
  LINK XlaKitExecDialect XlaKitSupport
)
