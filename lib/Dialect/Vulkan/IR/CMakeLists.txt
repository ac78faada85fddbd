xlakit_tablegen_pair(Vulkan.td Dialect dialect -dialect=vulkan)
xlakit_tablegen_pair(Vulkan.td Attrs attrdef -attrdefs-dialect=vulkan)
xlakit_tablegen_pair(Vulkan.td Enums enum)
xlakit_tablegen_pair(Vulkan.td "" op)

xlakit_add_library(XlaKitVulkanDialect
  Device.cpp
  Schedule.cpp
  TargetEnv.cpp
  Vulkan.cpp
  LINK XlaKitABI XlaKitExecDialect XlaKitGraphDialect
)
