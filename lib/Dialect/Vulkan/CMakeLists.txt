xlakit_tablegen_pair(Vulkan.td Dialect dialect -dialect=vulkan)
xlakit_tablegen_pair(Vulkan.td Enums enum)
xlakit_tablegen_pair(Vulkan.td "" op)
xlakit_tablegen(Passes.td .h.inc -gen-pass-decls -name Vulkan)

xlakit_add_library(XlaKitVulkanDialect
  Device.cpp
  FormKernels.cpp
  Fusion.cpp
  PackWeights.cpp
  Place.cpp
  Placement.cpp
  Reads.cpp
  Vulkan.cpp
  LINK XlaKitExecDialect XlaKitGraphDialect XlaKitText
)
