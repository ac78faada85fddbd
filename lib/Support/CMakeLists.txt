xlakit_add_library(XlaKitSupport
  CustomOps.cpp
  Files.cpp
  IndexBuilder.cpp
  Names.cpp
  Refusals.cpp
  LINK XlaKitABI XlaKitGraphDialect
)
