xlakit_embed(StandardOps.txt Dialect/TF/StandardOps)

xlakit_add_library(XlaKitTFDialect
  FlowAnalysis.cpp
  InlineFunctions.cpp
  Prune.cpp
  StandardOps.cpp
  Structure.cpp
  TFOps.cpp
)
