xlakit_add_library(XlaKitSupport
  CustomOpCatalog.cpp
  CustomOps.cpp
  Detection.cpp
  ExpandArithmetic.cpp
  Files.cpp
  FixedPointMath.cpp
  IndexBuilder.cpp
  IndexingFormulas.cpp
  LayerFormulas.cpp
  Limits.cpp
  ModelFiles.cpp
  Names.cpp
  QuantizedForms.cpp
  QuantizedKernels.cpp
  Refusals.cpp
  Rewriting.cpp
  ScalarMath.cpp
  ShapeRule.cpp
  Term.cpp
  TextFiles.cpp
  Udo.cpp
  LINK XlaKitABI XlaKitGraphDialect
)
target_link_libraries(XlaKitSupport PRIVATE XlaKitText)
