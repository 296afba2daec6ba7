add_library(epochal_replay STATIC
  admission.cc background.cc checkpoint_schedule.cc create.cc engine.cc engine_checkpoint.cc
  engine_commit.cc engine_follow.cc held_directory.cc history.cc image_header.cc image_reader.cc
  image_trailer.cc image_writer.cc layout.cc leases.cc log.cc name_locks.cc recover.cc
  refresh_driver.cc repair.cc replayer.cc result_size.cc retention.cc scratch.cc settings.cc
  settings_file.cc store.cc stored.cc table_watch.cc verify.cc worker.cc)
epochal_compile_in_batches(epochal_replay)
epochal_expose_folder(epochal_replay)
epochal_public_headers(epochal_replay epochal)
target_link_libraries(epochal_replay
  PUBLIC epochal_journal epochal_state
  PRIVATE absl::strings PkgConfig::lmdb spdlog::spdlog)

if(EPOCHAL_REMOTE)
  add_subdirectory(archive)
  add_subdirectory(etcd)
endif()
