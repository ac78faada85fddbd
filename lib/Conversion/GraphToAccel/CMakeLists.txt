# The shipped profiles are part of the binary, so that it needs no data files.
set(entries "")
foreach(name ethos-u55 tflite-gpu tidl)
  set(path ${PROJECT_SOURCE_DIR}/profiles/${name}.json)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  string(APPEND entries "{\"${name}\", R\"json(${text})json\"},\n")
endforeach()
file(CONFIGURE OUTPUT
  ${PROJECT_BINARY_DIR}/generated/Conversion/GraphToAccel/Profiles.inc
  CONTENT "@entries@" @ONLY)

xlakit_add_library(XlaKitGraphToAccel
  DenseAsConv.cpp
  DenyList.cpp
  GraphToAccel.cpp
  Operators.cpp
  Outline.cpp
  PadRanks.cpp
  ProfileReader.cpp
  Properties.cpp
  Rules.cpp
  Schedule.cpp
  LINK XlaKitAccelDialect XlaKitTFLite XlaKitTransforms
)
