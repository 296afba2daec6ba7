find_package(CLI11 REQUIRED)
find_library(EPOCHAL_CSV csv REQUIRED)
find_library(EPOCHAL_ROARING roaring REQUIRED)

# What the command line shares with the tests and the benchmarks.
add_library(epochal_tools STATIC
  import/bdbtool.cc import/csv_rows.cc import/csv_splitter.cc import/doris_record.cc
  import/json_rows.cc import/number.cc import/row_importer.cc import/rows.cc
  import/stream_writer.cc import/timestamp.cc import/value_column.cc input/item_reader.cc
  input/spelling.cc input/text_source.cc inspect/compare_reports.cc inspect/compare_states.cc
  inspect/golden.cc inspect/overview.cc inspect/prometheus.cc inspect/report_set.cc
  inspect/roaring.cc inspect/trace.cc json/departures.cc json/diagnosis.cc json/node.cc
  json/operation_reader.cc json/operation_writer.cc json/records_reader.cc json/state_writer.cc
  json/values.cc json/view_writer.cc json/writer.cc output.cc process.cc)
epochal_compile_in_batches(epochal_tools)
epochal_expose_folder(epochal_tools)
target_link_libraries(epochal_tools
  PUBLIC epochal_etcd absl::strings
  PRIVATE absl::hash absl::time simdjson::simdjson ${EPOCHAL_CSV} ${EPOCHAL_ROARING})

add_executable(epochal_cli
  cli/apply.cc cli/arguments.cc cli/backup.cc cli/bitmap.cc cli/checkpoint.cc cli/committer.cc
  cli/demo.cc cli/diff.cc cli/difference_text.cc cli/dump.cc cli/explain.cc cli/explain/key.cc
  cli/explain/partition.cc cli/explain/replayed.cc cli/files.cc cli/follow.cc cli/golden.cc
  cli/import_doris.cc cli/import_rows.cc cli/info.cc cli/init.cc cli/log.cc cli/main.cc
  cli/operation_text.cc cli/page/html.cc cli/page/table_section.cc cli/page/view_section.cc
  cli/phrases.cc cli/reference.cc cli/repair.cc cli/replay.cc cli/report.cc cli/segment.cc
  cli/settings.cc cli/snapshots.cc cli/sources.cc cli/state_text.cc cli/stores.cc cli/table.cc
  cli/terminal.cc cli/upgrade.cc cli/verify.cc)
epochal_compile_in_batches(epochal_cli)
set_target_properties(epochal_cli PROPERTIES OUTPUT_NAME epochal)
set_source_files_properties(cli/arguments.cc PROPERTIES
  COMPILE_DEFINITIONS EPOCHAL_VERSION="${PROJECT_VERSION}")
target_link_libraries(epochal_cli PRIVATE epochal_tools CLI11::CLI11)
if(EPOCHAL_SANITIZE)
  # Commands spend their time in the libraries, and instrumented code is slow to optimise.
  target_compile_options(epochal_cli PRIVATE -O0)
endif()

if(EPOCHAL_TESTS OR EPOCHAL_PEERS)
  add_library(epochal_servers STATIC servers/etcd.cc servers/servers.cc)
  target_link_libraries(epochal_servers PUBLIC epochal_tools)
  target_compile_definitions(epochal_servers
    PRIVATE EPOCHAL_SERVERS="${PROJECT_SOURCE_DIR}/build/servers")
  if(NOT EPOCHAL_SANITIZE) # Their figures would mean nothing.
    add_subdirectory(benchmarks)
  endif()
endif()
