xlakit_tablegen(Passes.td .h.inc -gen-pass-decls -name VulkanTarget)

xlakit_add_library(XlaKitVulkanTarget
  Candidates.cpp
  Dialects.cpp
  Needs.cpp
  Pipeline.cpp
  Serialize.cpp
  Shader.cpp
  Tuning.cpp
  HEADERS Target/Vulkan/*.h
  LINK XlaKitCPUTarget XlaKitGraphToVulkan XlaKitTuning XlaKitVulkanToGPU
)
