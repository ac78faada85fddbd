xlakit_tablegen(Passes.td .h.inc -gen-pass-decls -name Vulkan)

xlakit_add_library(XlaKitVulkanTransforms
  Candidates.cpp
  ChooseSchedules.cpp
  DescribeDevice.cpp
  Effort.cpp
  Estimate.cpp
  FormKernels.cpp
  Fusion.cpp
  HalvePrecision.cpp
  JoinKernels.cpp
  PackWeights.cpp
  Phases.cpp
  Place.cpp
  Placement.cpp
  Reads.cpp
  Reductions.cpp
  Schedules.cpp
  SplitKernel.cpp
  Workload.cpp
  HEADERS Dialect/Vulkan/Placement.h
  LINK XlaKitExecUtils XlaKitText XlaKitVulkanDialect
)
