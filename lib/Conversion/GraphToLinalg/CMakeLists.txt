xlakit_add_library(XlaKitGraphToLinalg
  Arithmetic.cpp
  Custom.cpp
  Elementwise.cpp
  FixedPoint.cpp
  GraphToLinalg.cpp
  Indexing.cpp
  Layout.cpp
  Lists.cpp
  Lowering.cpp
  Network.cpp
  Quantized.cpp
  Reduction.cpp
  State.cpp
  Structure.cpp
  LINK XlaKitExecDialect XlaKitSupport XlaKitTransforms
)
