add_library(epochal_journal STATIC
  checksum.cc format.cc group_commit.cc io/directory_lock.cc io/disk.cc io/file.cc
  io/file_system.cc io/timers.cc local/listing.cc local/mark.cc local/reader.cc local/verdicts.cc
  local/writer.cc run.cc stop_signal.cc)
epochal_compile_in_batches(epochal_journal)
epochal_expose_folder(epochal_journal)
target_link_libraries(epochal_journal
  PUBLIC epochal_base
  PRIVATE PkgConfig::xxhash)

# Debian's xxHash can choose the widest vector instructions at run time.
include(CheckCXXSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES PkgConfig::xxhash)
check_cxx_symbol_exists(XXH3_64bits_withSeed_dispatch xxh_x86dispatch.h EPOCHAL_XXH_DISPATCH)
if(EPOCHAL_XXH_DISPATCH)
  target_compile_definitions(epochal_journal PRIVATE EPOCHAL_XXH_DISPATCH)
endif()

if(EPOCHAL_REMOTE)
  add_library(epochal_http STATIC http/body.cc http/client.cc http/signature.cc http/url.cc)
  target_link_libraries(epochal_http
    PUBLIC epochal_journal PRIVATE absl::strings absl::time PkgConfig::crypto PkgConfig::curl)

  add_library(epochal_etcd_journal STATIC
    etcd/client.cc etcd/keyspace.cc etcd/packing.cc etcd/reader.cc etcd/term.cc etcd/writer.cc)
  epochal_compile_in_batches(epochal_etcd_journal)
  target_link_libraries(epochal_etcd_journal
    PUBLIC epochal_http PRIVATE absl::strings simdjson::simdjson PkgConfig::codecs)
endif()
