xlakit_tablegen(Passes.td .h.inc -gen-pass-decls -name VulkanTarget)

xlakit_add_library(XlaKitVulkanTarget
  Dialects.cpp
  Needs.cpp
  Pipeline.cpp
  Serialize.cpp
  Shader.cpp
  HEADERS Target/Vulkan/*.h
  LINK XlaKitCPUTarget XlaKitGraphToVulkan XlaKitVulkanToGPU
)
