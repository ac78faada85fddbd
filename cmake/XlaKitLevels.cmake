# The levels of the source. A library may link those of its own level and below,
# and it sees only the headers of what it links.

# A folder has the level of the first pattern that matches it, counted from 0.
set(XLAKIT_LEVELS
  "^runtime"
  "^lib/(Run|Support|Tuning)$"
  "^lib/Dialect/[A-Za-z]+/IR$"
  "^lib/Dialect/[A-Za-z]+/Utils$"
  "^lib/Formats/"
  "^lib/(Dialect/[A-Za-z]+/)?Transforms$"
  "^lib/Conversion"
  "^lib/Target/"
  "^lib/Registration$"
  "^lib/Driver$"
  "^(tools|python|test|examples)"
)

function(xlakit_get_level target result)
  get_target_property(folder ${target} SOURCE_DIR)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder})
  set(level 0)
  foreach(pattern ${XLAKIT_LEVELS})
    if(folder MATCHES ${pattern})
      set(${result} ${level} PARENT_SCOPE)
      return()
    endif()
    math(EXPR level "${level} + 1")
  endforeach()
  message(FATAL_ERROR "${target} is in '${folder}', which has no level")
endfunction()

# Fails if a target in `directory`, or under it, links one of a higher level.
function(xlakit_check_levels directory)
  get_property(targets DIRECTORY ${directory} PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target ${targets})
    get_property(private TARGET ${target} PROPERTY LINK_LIBRARIES)
    get_property(public TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
    set(links ${private} ${public})
    list(TRANSFORM links REPLACE "\\$<[A-Z_]+:|>" "")
    list(FILTER links INCLUDE REGEX "^(XlaKit|xlakit)")
    list(REMOVE_ITEM links XlaKitMLIR)
    foreach(link ${links})
      xlakit_get_level(${target} own)
      xlakit_get_level(${link} linked)
      if(linked GREATER own)
        message(FATAL_ERROR "${target} is at level ${own}, so it can't link ${link}, "
          "which is at level ${linked}. See docs/architecture.md.")
      endif()
    endforeach()
  endforeach()
  get_property(children DIRECTORY ${directory} PROPERTY SUBDIRECTORIES)
  foreach(child ${children})
    xlakit_check_levels(${child})
  endforeach()
endfunction()

# xlakit_share_headers(<target> [<pattern under include/>...]) shows a library's
# headers to itself and to what links it: those that match, those in its folder
# and beside its sources, and those generated in its folder. Neither include/ nor
# lib/ is on any search path, which holds a folder of links in their place.
function(xlakit_share_headers target)
  get_property(sources TARGET ${target} PROPERTY SOURCES)
  list(FILTER sources EXCLUDE REGEX ^/)
  list(TRANSFORM sources REPLACE "[^/]+$" *.h)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/include/ OUTPUT_VARIABLE public)
  file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *.h ${sources} ${public})

  set(view ${CMAKE_CURRENT_BINARY_DIR}/headers)
  file(REMOVE_RECURSE ${view})
  foreach(header ${headers})
    string(REGEX REPLACE "^[a-z]+/(.*)" "${view}/\\1" link ${header})
    cmake_path(GET link PARENT_PATH folder)
    file(MAKE_DIRECTORY ${folder})
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${header} ${link} SYMBOLIC)
  endforeach()

  set(scope PUBLIC)
  get_target_property(type ${target} TYPE)
  if(type STREQUAL INTERFACE_LIBRARY)
    set(scope INTERFACE)
  endif()
  target_include_directories(${target} ${scope} $<BUILD_INTERFACE:${view}>)
  target_include_directories(${target} SYSTEM ${scope}
    $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/generated>)
endfunction()
