xlakit_add_library(XlaKitSupport
  Files.cpp
  IndexBuilder.cpp
  Names.cpp
  Refusals.cpp
  LINK XlaKitGraphDialect
)
