# What `cmake --install` gives. The components are Runtime, which a device
# needs; Tools; and Development, for those who link the compiler.

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/XlaKit)

# One search path serves the build folder and any prefix.
function(xlakit_install_tools component)
  set(rpath $ORIGIN/../lib $ORIGIN/../${CMAKE_INSTALL_LIBDIR})
  list(REMOVE_DUPLICATES rpath)
  set_target_properties(${ARGN} PROPERTIES INSTALL_RPATH "${rpath}"
    INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
  install(TARGETS ${ARGN} COMPONENT ${component})
endfunction()

# Exports libraries as the component `part` of find_package(XlaKit).
function(xlakit_install_libraries part component)
  install(TARGETS ${ARGN} EXPORT XlaKit${part} COMPONENT ${component})
  install(EXPORT XlaKit${part} NAMESPACE XlaKit:: DESTINATION ${package_folder}
    COMPONENT ${component})
endfunction()

set_target_properties(xlakit_runtime PROPERTIES EXPORT_NAME Runtime)
xlakit_install_libraries(Runtime Runtime xlakit_runtime)
xlakit_install_tools(Runtime xla-run)
install(DIRECTORY runtime/include/ TYPE INCLUDE COMPONENT Runtime)

configure_package_config_file(cmake/XlaKitConfig.cmake.in package/XlaKitConfig.cmake
  INSTALL_DESTINATION ${package_folder} PATH_VARS XLAKIT_INSTALL_HEADERS
  NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(package/XlaKitConfigVersion.cmake
  COMPATIBILITY SameMinorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_folder}
  COMPONENT Runtime)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/xlakit-runtime
  RENAME copyright COMPONENT Runtime)

if(NOT XLAKIT_BUILD_COMPILER)
  return()
endif()

# These have headers. The other libraries are only there for these to link.
set(dialects XlaKitAccelDialect XlaKitGraphDialect XlaKitTFDialect XlaKitTFIR)
set(public ${dialects}
  XlaKitCPUTarget
  XlaKitDriver
  XlaKitGraphToAccel
  XlaKitGraphToLinalg
  XlaKitGraphToTFLite
  XlaKitGraphToTosa
  XlaKitRegistration
  XlaKitTensorFlow
  XlaKitTFLite
  XlaKitTFToGraph
  XlaKitTransforms
  XlaKitVulkanTarget
)

get_property(libraries GLOBAL PROPERTY XLAKIT_LIBRARIES)
list(APPEND libraries XlaKitABI XlaKitText XlaKitTuning)
foreach(library XlaKitMLIR ${libraries})
  string(REGEX REPLACE ^XlaKit "" name ${library})
  if(NOT library IN_LIST public)
    set(name Internal::${name})
  endif()
  set_target_properties(${library} PROPERTIES EXPORT_NAME ${name})
endforeach()

list(REMOVE_ITEM libraries ${dialects})
xlakit_install_libraries(Dialects Development XlaKitMLIR ${dialects})
xlakit_install_libraries(Compiler Development ${libraries})
xlakit_install_tools(Tools xlakit xla-lsp-server xla-opt xla-translate)
install(DIRECTORY include/ DESTINATION ${XLAKIT_INSTALL_HEADERS} COMPONENT Development
  FILES_MATCHING PATTERN *.h PATTERN *.td)
install(FILES cmake/FindLevelDB.cmake DESTINATION ${package_folder} COMPONENT Development)
