add_executable(frozen-client 0.1/client.c 0.1/kernels.c)
target_link_libraries(frozen-client PRIVATE xlakit_runtime)
set_target_properties(frozen-client PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(frozen-kernels MODULE 0.1/kernels.c)
target_include_directories(frozen-kernels PRIVATE ${PROJECT_SOURCE_DIR}/runtime/include)
set_target_properties(frozen-kernels PROPERTIES
  PREFIX "" OUTPUT_NAME kernels LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
