find_package(nlohmann_json 3.9 REQUIRED)

# What the compiler and `xla-run` both know of tuning.
add_library(XlaKitTuning STATIC TuningFile.cpp)
xlakit_share_headers(XlaKitTuning)
target_link_libraries(XlaKitTuning
  PRIVATE XlaKitText $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
