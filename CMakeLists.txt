cmake_minimum_required(VERSION 3.25)
project(XlaKit VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Compiles TensorFlow and TFLite models to native code")

option(XLAKIT_BUILD_COMPILER "Build the compiler, not only the runtime" ON)
option(XLAKIT_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_compile_options(-Wall -Wextra -Wno-unused-parameter)
# libstdc++ 12 uses what it deprecates, in std::stable_sort.
add_compile_options(-U__DEPRECATED)

include(GNUInstallDirs)
set(XLAKIT_INSTALL_HEADERS ${CMAKE_INSTALL_INCLUDEDIR}/xlakit/compiler)
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)

find_package(absl REQUIRED)
add_subdirectory(runtime)
add_subdirectory(tools/xla-run)
add_subdirectory(examples)

if(XLAKIT_BUILD_COMPILER)
  include(XlaKitCompiler)
  add_subdirectory(include)
  add_subdirectory(lib)
  add_subdirectory(tools)
  if(XLAKIT_BUILD_TESTS)
    add_subdirectory(test)
  endif()
endif()

include(XlaKitInstall)
if(PROJECT_IS_TOP_LEVEL)
  include(XlaKitPackages)
endif()
