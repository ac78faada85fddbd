set(generated ${PROJECT_BINARY_DIR}/generated/Target/TFLite)
add_custom_command(OUTPUT ${generated}/Schema_generated.h
  COMMAND flatbuffers::flatc --cpp --scoped-enums -o ${generated}
          ${CMAKE_CURRENT_SOURCE_DIR}/Schema.fbs
  DEPENDS Schema.fbs)
xlakit_track_generated(${generated}/Schema_generated.h)

xlakit_add_library(XlaKitTFLite
  Import.cpp
  ModelFile.cpp
  OpRules.cpp
  Sparse.cpp
  SubgraphReader.cpp
  LINK XlaKitSupport flatbuffers::flatbuffers
)
