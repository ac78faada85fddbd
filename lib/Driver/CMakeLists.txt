xlakit_add_library(XlaKitDriver
  Convert.cpp
  Load.cpp
  Messages.cpp
  Model.cpp
  LINK XlaKitCPUTarget XlaKitTensorFlow XlaKitTFLite XlaKitTFToGraph
       XlaKitText absl::statusor
)
