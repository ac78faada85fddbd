xlakit_add_library(XlaKitTFDialect
  FlowAnalysis.cpp
  InlineFunctions.cpp
  Prune.cpp
  Structure.cpp
  TFOps.cpp
)
