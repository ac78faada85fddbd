xlakit_add_library(XlaKitSupport
  CustomOps.cpp
  Detection.cpp
  Files.cpp
  FixedPointMath.cpp
  IndexBuilder.cpp
  IndexingFormulas.cpp
  LayerFormulas.cpp
  Names.cpp
  QuantizedForms.cpp
  Refusals.cpp
  Rewriting.cpp
  Term.cpp
  LINK XlaKitABI XlaKitGraphDialect
)
