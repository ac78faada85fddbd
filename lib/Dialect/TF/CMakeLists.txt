foreach(table HarmlessAttributes InertOps StandardOps StatefulOps)
  xlakit_embed(${table}.txt Dialect/TF/${table})
endforeach()

xlakit_add_library(XlaKitTFDialect
  FlowAnalysis.cpp
  FrozenVariables.cpp
  InlineFunctions.cpp
  Prune.cpp
  StandardOps.cpp
  Structure.cpp
  TFOps.cpp
)
