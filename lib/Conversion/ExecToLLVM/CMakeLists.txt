xlakit_add_library(XlaKitExecToLLVM
  ABIBuilder.cpp
  ExecToLLVM.cpp
  LINK XlaKitExecDialect XlaKitGraphDialect
)
