xlakit_add_library(XlaKitVulkanToGPU
  Bindings.cpp
  Division.cpp
  Elements.cpp
  Functions.cpp
  GenerateKernels.cpp
  GenerateThread.cpp
  Halves.cpp
  Join.cpp
  KernelBuilder.cpp
  Layouts.cpp
  LegalizeScalars.cpp
  Matrices.cpp
  Reduction.cpp
  Staging.cpp
  Tile.cpp
  LINK XlaKitConversionPasses XlaKitExecUtils XlaKitVulkanTransforms
)
