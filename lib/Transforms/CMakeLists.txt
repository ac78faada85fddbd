xlakit_add_library(XlaKitTransforms
  Decompose.cpp
  FoldConstants.cpp
  FuseLayers.cpp
  RefineShapes.cpp
  LINK XlaKitGraphDialect
)
