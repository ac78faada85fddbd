xlakit_add_library(XlaKitVulkanTarget
  Pipeline.cpp
  Serialize.cpp
  Shader.cpp
  LINK XlaKitCPUTarget XlaKitGraphToVulkan XlaKitVulkanToGPU
)
