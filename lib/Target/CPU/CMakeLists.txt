xlakit_add_library(XlaKitCPUTarget
  CPUDescription.cpp
  Compile.cpp
  Dialects.cpp
  EmitObject.cpp
  Link.cpp
  ModuleDescriptor.cpp
  Pipeline.cpp
  LINK XlaKitExecToLLVM XlaKitGraphToCPU lldCommon lldELF
)
