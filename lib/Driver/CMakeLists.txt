foreach(header runtime.h custom_op.h)
  xlakit_embed(${PROJECT_SOURCE_DIR}/runtime/include/xlakit/${header} Driver/${header})
endforeach()

set(generated ${PROJECT_BINARY_DIR}/generated/Driver)
add_custom_command(OUTPUT ${generated}/Metadata_generated.h
  COMMAND flatbuffers::flatc --cpp --scoped-enums
          -o ${generated} ${CMAKE_CURRENT_SOURCE_DIR}/Metadata.fbs
  DEPENDS Metadata.fbs)
xlakit_track_generated(${generated}/Metadata_generated.h)

xlakit_add_library(XlaKitDriver
  Comparison.cpp
  Convert.cpp
  Execution.cpp
  KernelTemplate.cpp
  Load.cpp
  Messages.cpp
  Metadata.cpp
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
