# The runtime links no LLVM, MLIR or protobuf: it is all that a device needs.

find_path(PTHREADPOOL_INCLUDE_DIR pthreadpool.h REQUIRED)
find_library(PTHREADPOOL_LIBRARY pthreadpool REQUIRED)

add_library(XlaKitABI STATIC abi/ElfImage.cpp abi/OpLibrary.cpp)
target_link_libraries(XlaKitABI PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(XlaKitABI PUBLIC abi include)

add_library(XlaKitText STATIC support/Text.cpp)
target_include_directories(XlaKitText PUBLIC support)

add_library(xlakit_runtime SHARED
  lib/CustomOps.cpp
  lib/Error.cpp
  lib/Heap.cpp
  lib/HostCPU.cpp
  lib/Instance.cpp
  lib/List.cpp
  lib/Model.cpp
  lib/Threads.cpp
  lib/Types.cpp
)
target_include_directories(xlakit_runtime
  PUBLIC include PRIVATE ${PTHREADPOOL_INCLUDE_DIR})
target_link_libraries(xlakit_runtime
  PRIVATE XlaKitABI ${PTHREADPOOL_LIBRARY} ${CMAKE_DL_LIBS})
set_target_properties(xlakit_runtime PROPERTIES SOVERSION 1)
set_target_properties(xlakit_runtime XlaKitABI PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_compile_options(xlakit_runtime PRIVATE -O2)
target_compile_options(XlaKitABI PRIVATE -O2)
