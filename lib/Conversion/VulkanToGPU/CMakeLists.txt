xlakit_add_library(XlaKitVulkanToGPU
  Bindings.cpp
  Elements.cpp
  GenerateKernels.cpp
  KernelBuilder.cpp
  LegalizeScalars.cpp
  Position.cpp
  Reduction.cpp
  Schedule.cpp
  LINK XlaKitSupport XlaKitVulkanDialect
)
