add_library(epochal_etcd STATIC
  bundle_list.cc follower.cc image_publisher.cc init.cc remote_store.cc replica.cc settings.cc)
epochal_compile_in_batches(epochal_etcd)
target_link_libraries(epochal_etcd
  PUBLIC epochal_archive epochal_etcd_journal PRIVATE absl::strings)

add_library(epochal_etcd_api INTERFACE)
add_library(epochal::etcd ALIAS epochal_etcd_api)
set_target_properties(epochal_etcd_api PROPERTIES EXPORT_NAME etcd)
epochal_public_headers(epochal_etcd epochal_etcd_api)
target_link_libraries(epochal_etcd_api INTERFACE epochal_archive_api $<LINK_ONLY:epochal_etcd>)
