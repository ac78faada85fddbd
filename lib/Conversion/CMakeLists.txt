xlakit_tablegen(InternalPasses.td .h.inc -gen-pass-decls -name InternalConversion)

add_subdirectory(ExecToLLVM)
add_subdirectory(GraphToAccel)
add_subdirectory(GraphToCPU)
add_subdirectory(GraphToLinalg)
add_subdirectory(GraphToVulkan)
add_subdirectory(TFToGraph)
add_subdirectory(VulkanToGPU)
