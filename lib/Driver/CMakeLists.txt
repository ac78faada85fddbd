xlakit_add_library(XlaKitDriver
  Load.cpp
  Messages.cpp
  Model.cpp
  LINK XlaKitCPUTarget XlaKitTFLite XlaKitText absl::statusor
)
