xlakit_add_tool(xla-opt xla-opt/xla-opt.cpp LINK XlaKitCPUTarget)
xlakit_add_tool(xla-translate xla-translate/xla-translate.cpp LINK XlaKitTFLite)

xlakit_add_tool(xlakit
  xlakit/Commands.cpp
  xlakit/ShapeSyntax.cpp
  xlakit/Summary.cpp
  xlakit/xlakit.cpp
  LINK XlaKitDriver XlaKitRun
)
set_source_files_properties(xlakit/xlakit.cpp PROPERTIES
  COMPILE_DEFINITIONS XLAKIT_VERSION="${PROJECT_VERSION}"
  SKIP_PRECOMPILE_HEADERS ON)
