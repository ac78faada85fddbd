xlakit_add_library(XlaKitVulkanToGPU
  Bindings.cpp
  Division.cpp
  Elements.cpp
  Functions.cpp
  GenerateKernels.cpp
  GenerateThread.cpp
  Join.cpp
  KernelBuilder.cpp
  Layouts.cpp
  LegalizeScalars.cpp
  Reduction.cpp
  Staging.cpp
  Tile.cpp
  LINK XlaKitConversionPasses XlaKitExecUtils XlaKitVulkanTransforms
)
