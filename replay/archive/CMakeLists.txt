add_library(epochal_archive STATIC
  bundle_reader.cc bundle_writer.cc cache.cc faults.cc fetch_plan.cc file_reader.cc http_reader.cc
  mapper.cc object.cc restore.cc segment_file.cc upload.cc v10_reader.cc v10_writer.cc
  whole_download.cc)
epochal_compile_in_batches(epochal_archive)
target_link_libraries(epochal_archive
  PUBLIC epochal_replay epochal_http
  PRIVATE absl::strings simdjson::simdjson PkgConfig::codecs)

add_library(epochal_archive_api INTERFACE)
add_library(epochal::archive ALIAS epochal_archive_api)
set_target_properties(epochal_archive_api PROPERTIES EXPORT_NAME archive)
epochal_public_headers(epochal_archive epochal_archive_api)
target_link_libraries(epochal_archive_api INTERFACE epochal $<LINK_ONLY:epochal_archive>)
