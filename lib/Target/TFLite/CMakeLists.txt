set(generated ${PROJECT_BINARY_DIR}/generated/Target/TFLite)
add_custom_command(OUTPUT ${generated}/Schema_generated.h
  COMMAND flatbuffers::flatc --cpp --scoped-enums --gen-object-api --reflect-names
          -o ${generated} ${CMAKE_CURRENT_SOURCE_DIR}/Schema.fbs
  DEPENDS Schema.fbs)
xlakit_track_generated(${generated}/Schema_generated.h)

# Debian's static library can't be part of a shared one.
set(flatbuffers flatbuffers::flatbuffers_shared)
if(NOT TARGET ${flatbuffers})
  set(flatbuffers flatbuffers::flatbuffers)
endif()

xlakit_add_library(XlaKitTFLite
  Archive.cpp
  Batch/Ops.cpp
  Batch/Rebatcher.cpp
  CustomOptions.cpp
  Export/Builtins.cpp
  Export/Checks.cpp
  Export/ControlFlow.cpp
  Export/ExpandMovement.cpp
  Export/Export.cpp
  Export/Floats.cpp
  Export/Layers.cpp
  Export/Legalize.cpp
  Export/Lists.cpp
  Export/ModelWriter.cpp
  Export/OpWriter.cpp
  Export/Patterns.cpp
  Export/Proofs.cpp
  Export/Ranks.cpp
  Export/SubgraphWriter.cpp
  Import.cpp
  ModelFile.cpp
  Options.cpp
  Rules/Control.cpp
  Rules/Custom.cpp
  Rules/Elementwise.cpp
  Rules/Indexing.cpp
  Rules/Layers.cpp
  Rules/Movement.cpp
  Rules/Recurrent.cpp
  Rules/Rules.cpp
  Rules/Spectrum.cpp
  Sparse.cpp
  SubgraphReader.cpp
  Types.cpp
  Variables.cpp
  LINK XlaKitSupport XlaKitTransforms ${flatbuffers}
)
