# Leaves the package importable from this build folder. In a wheel, the install
# prefix is the package's folder.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_DIR OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/xlakit)
file(MAKE_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/xlakit xlakit/*)
list(REMOVE_ITEM files __pycache__)
foreach(name ${files})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/xlakit/${name} ${package}/${name} SYMBOLIC)
endforeach()
# `Model.tune` runs the command, which a wheel has there.
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/bin SYMBOLIC)

function(xlakit_add_python_module name)
  nanobind_add_module(${name} NOMINSIZE NB_SUPPRESS_WARNINGS src/Binding.cpp
    src/Interpreter.cpp ${ARGN})
  target_link_libraries(${name} PRIVATE XlaKitABI XlaKitRun)
  # Of what xla-run needs, these use only a part.
  target_link_options(${name} PRIVATE LINKER:--as-needed)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
  if(SKBUILD)
    set_target_properties(${name} PROPERTIES INSTALL_RPATH $ORIGIN/lib
      INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
    install(TARGETS ${name} DESTINATION . COMPONENT Python)
  endif()
endfunction()

xlakit_add_python_module(_runtime src/Outputs.cpp src/Runtime.cpp)
set_source_files_properties(src/Runtime.cpp PROPERTIES
  COMPILE_DEFINITIONS XLAKIT_VERSION="${PROJECT_VERSION}")

xlakit_add_python_module(_compiler src/Allocator.cpp src/Compiler.cpp src/Verify.cpp)
target_link_libraries(_compiler PRIVATE XlaKitDriver)
add_dependencies(_compiler xlakit-generated)
