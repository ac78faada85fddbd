foreach(header runtime.h custom_op.h)
  xlakit_embed(${PROJECT_SOURCE_DIR}/runtime/include/xlakit/${header} Driver/${header})
endforeach()

xlakit_add_library(XlaKitDriver
  Comparison.cpp
  Convert.cpp
  Execution.cpp
  KernelTemplate.cpp
  Load.cpp
  Messages.cpp
  Model.cpp
  Partition.cpp
  PartitionNames.cpp
  PartitionPieces.cpp
  PartitionReport.cpp
  PartitionText.cpp
  Passes.cpp
  Summary.cpp
  SummaryText.cpp
  Trace.cpp
  Verify.cpp
  VerifyReport.cpp
  Vulkan.cpp
  LINK XlaKitVulkanTarget XlaKitTensorFlow XlaKitTFLite XlaKitTFToGraph
       XlaKitGraphToAccel XlaKitGraphToTosa XlaKitText xlakit_runtime absl::statusor
)
