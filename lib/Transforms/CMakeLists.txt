xlakit_add_library(XlaKitTransforms
  Decompose.cpp
  FoldConstants.cpp
  FoldReshape.cpp
  FuseLayers.cpp
  RefineShapes.cpp
  LINK XlaKitGraphDialect
)
