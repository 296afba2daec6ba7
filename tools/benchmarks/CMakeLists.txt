find_package(benchmark REQUIRED)

add_library(epochal_benchmarks STATIC load.cc meters.cc replayers.cc)
target_link_libraries(epochal_benchmarks PUBLIC epochal_tools PRIVATE absl::flat_hash_map)

add_executable(epochal-bench replay_bench.cc)
target_link_libraries(epochal-bench PRIVATE epochal_benchmarks benchmark::benchmark)

if(EPOCHAL_PEERS)
  pkg_check_modules(peers REQUIRED IMPORTED_TARGET rocksdb sqlite3)
  add_executable(epochal-peers
  commit_measures.cc etcd_measures.cc operator_measures.cc peer_epochal.cc peer_lmdb.cc
  peer_rocksdb.cc peer_sqlite.cc peers_bench.cc replay_measures.cc shape_measures.cc sheet.cc
  view_measures.cc)
  add_dependencies(epochal-peers epochal_cli)
  target_link_libraries(epochal-peers
    PRIVATE epochal_benchmarks epochal_servers CLI11::CLI11 PkgConfig::lmdb PkgConfig::peers)
endif()
