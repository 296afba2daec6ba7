find_package(CLI11 REQUIRED)
find_package(simdjson REQUIRED)

# What the command line shares with the tests and the benchmarks.
add_library(epochal_tools STATIC
  json/diagnosis.cc json/line_reader.cc json/operation_reader.cc json/operation_writer.cc
  json/output.cc json/records_reader.cc json/state_writer.cc json/values.cc json/view_writer.cc
  json/writer.cc process.cc)
epochal_expose_folder(epochal_tools)
target_link_libraries(epochal_tools PUBLIC epochal_replay absl::strings PRIVATE simdjson::simdjson)

add_executable(epochal_cli
  cli/apply.cc cli/arguments.cc cli/checkpoint.cc cli/committer.cc cli/demo.cc cli/dump.cc
  cli/init.cc cli/log.cc cli/main.cc cli/repair.cc cli/replay.cc cli/state_text.cc cli/stores.cc
  cli/table.cc cli/terminal.cc cli/upgrade.cc cli/verify.cc)
set_target_properties(epochal_cli PROPERTIES OUTPUT_NAME epochal)
set_source_files_properties(cli/arguments.cc PROPERTIES
  COMPILE_DEFINITIONS EPOCHAL_VERSION="${PROJECT_VERSION}"
  COMPILE_OPTIONS -O0)  # It runs once, and optimising it takes longer than any other file.
target_link_libraries(epochal_cli PRIVATE epochal_tools CLI11::CLI11)

if(EPOCHAL_TESTS OR EPOCHAL_PEERS)
  add_subdirectory(benchmarks)
endif()
