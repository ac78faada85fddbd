add_executable(classify classify.c)
target_link_libraries(classify PRIVATE xlakit_runtime)
set_target_properties(classify PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
