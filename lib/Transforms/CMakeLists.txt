xlakit_add_library(XlaKitTransforms
  Decompose.cpp
  FoldConstants.cpp
  LINK XlaKitGraphDialect
)
