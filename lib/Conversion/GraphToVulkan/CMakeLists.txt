xlakit_add_library(XlaKitGraphToVulkan
  Checks.cpp
  DotProducts.cpp
  FloatScaling.cpp
  GraphToVulkan.cpp
  Parallel.cpp
  TransposedConvolution.cpp
  LINK XlaKitConversionPasses XlaKitGraphToLinalg XlaKitVulkanTransforms
)
