add_library(epochal_servers STATIC etcd.cc servers.cc)
epochal_expose_folder(epochal_servers)
target_link_libraries(epochal_servers PUBLIC epochal_tools)
target_compile_definitions(epochal_servers
  PRIVATE EPOCHAL_SERVERS="${PROJECT_SOURCE_DIR}/build/servers")
