add_library(epochal_etcd STATIC follower.cc init.cc keeper.cc replica.cc settings.cc site.cc)
target_include_directories(epochal_etcd PUBLIC include)
target_link_libraries(epochal_etcd
  PUBLIC epochal_archive epochal_etcd_journal PRIVATE absl::strings)

add_library(epochal_etcd_api INTERFACE)
add_library(epochal::etcd ALIAS epochal_etcd_api)
target_include_directories(epochal_etcd_api INTERFACE include)
target_link_libraries(epochal_etcd_api INTERFACE epochal_archive_api $<LINK_ONLY:epochal_etcd>)
