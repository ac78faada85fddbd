add_executable(classify classify.c)
target_link_libraries(classify PRIVATE xlakit_runtime)
set_target_properties(classify PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(example_kernels MODULE custom_ops/kernels.c)
target_include_directories(example_kernels PRIVATE ${PROJECT_SOURCE_DIR}/runtime/include)
set_target_properties(example_kernels PROPERTIES
  PREFIX "" OUTPUT_NAME kernels LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
