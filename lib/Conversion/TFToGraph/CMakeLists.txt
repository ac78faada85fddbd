xlakit_add_library(XlaKitTFToGraph
  ArrayRules.cpp
  CustomRule.cpp
  ImageRules.cpp
  IndexingRules.cpp
  MathRules.cpp
  NetworkRules.cpp
  Node.cpp
  Pipeline.cpp
  QuantizationRules.cpp
  SequenceRules.cpp
  TFToGraph.cpp
  LINK XlaKitSupport XlaKitTFDialect XlaKitTransforms
)
