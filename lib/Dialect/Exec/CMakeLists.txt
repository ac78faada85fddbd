xlakit_tablegen_pair(Exec.td Dialect dialect -dialect=exec)
xlakit_tablegen_pair(Exec.td Types typedef -typedefs-dialect=exec)
xlakit_tablegen_pair(Exec.td "" op)
xlakit_tablegen(Passes.td .h.inc -gen-pass-decls -name Exec)

xlakit_add_library(XlaKitExecDialect
  Bufferize.cpp
  CleanUp.cpp
  CountReferences.cpp
  Exec.cpp
  PlanArena.cpp
  LINK XlaKitABI XlaKitSupport
)
