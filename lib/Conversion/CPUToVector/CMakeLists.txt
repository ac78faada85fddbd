xlakit_add_library(XlaKitCPUToVector
  ExpandMath.cpp
  GenerateChain.cpp
  GenerateDepthwise.cpp
  GenerateGemm.cpp
  GenerateKernels.cpp
  GenerateLoopNest.cpp
  GenerateWinograd.cpp
  KernelBuilder.cpp
  Patches.cpp
  Polynomials.cpp
  VectorizeBody.cpp
  LINK XlaKitABI XlaKitConversionPasses XlaKitCPUDialect XlaKitExecUtils
)
