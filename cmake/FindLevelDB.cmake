# Defines LevelDB::LevelDB. The library's own package file would also ask for
# Snappy's development files.

find_path(LEVELDB_INCLUDE_DIR leveldb/table.h)
find_library(LEVELDB_LIBRARY leveldb)
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(LevelDB REQUIRED_VARS LEVELDB_LIBRARY LEVELDB_INCLUDE_DIR)

if(LevelDB_FOUND AND NOT TARGET LevelDB::LevelDB)
  add_library(LevelDB::LevelDB UNKNOWN IMPORTED)
  set_target_properties(LevelDB::LevelDB PROPERTIES
    IMPORTED_LOCATION ${LEVELDB_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${LEVELDB_INCLUDE_DIR})
endif()
