# Every build compiles the fuzzers, and one with libFuzzer's coverage links them.

xlakit_add_library(XlaKitFuzzHarness Harness.cpp ProtoMutator.cpp
  LINK XlaKitGraphToAccel XlaKitTensorFlow XlaKitTFLite XlaKitTFToGraph)
add_custom_target(fuzzers)

foreach(reader GraphDef NumPy Profile SavedModel TFLite Udo)
  string(TOLOWER fuzz-${reader} target)
  if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
    add_executable(${target})
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers ${target})
  else()
    add_library(${target} OBJECT)
  endif()
  xlakit_finish_target(${target} ${reader}Fuzzer.cpp LINK XlaKitFuzzHarness)
endforeach()
target_link_libraries(fuzz-numpy PUBLIC XlaKitRun)
