add_library(epochal_replay STATIC
  admission.cc create.cc engine.cc engine_follow.cc history.cc image_header.cc image_reader.cc
  image_trailer.cc image_writer.cc
  layout.cc leases.cc log.cc name_locks.cc recover.cc refresh_driver.cc repair.cc
  replayer.cc retention.cc store.cc table_watch.cc verify.cc worker.cc)
epochal_expose_folder(epochal_replay)
target_include_directories(epochal_replay PUBLIC include)
target_link_libraries(epochal_replay
  PUBLIC epochal_journal epochal_state
  PRIVATE PkgConfig::lmdb spdlog::spdlog)

# What a host links. It sees the headers under epochal/ and Abseil, and nothing else.
add_library(epochal INTERFACE)
add_library(epochal::epochal ALIAS epochal)
target_compile_features(epochal INTERFACE cxx_std_20)
target_include_directories(epochal INTERFACE include ../schema/include ../state/include)
target_link_libraries(epochal INTERFACE absl::status absl::statusor $<LINK_ONLY:epochal_replay>)

if(EPOCHAL_REMOTE)
  add_subdirectory(archive)
  add_subdirectory(etcd)
endif()
