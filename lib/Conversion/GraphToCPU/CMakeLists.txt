xlakit_add_library(XlaKitGraphToCPU
  GraphToCPU.cpp
  Tiles.cpp
  LINK XlaKitCPUDialect XlaKitGraphToLinalg
)
