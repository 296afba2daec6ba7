add_library(epochal_state STATIC
  apply.cc audit.cc image_values.cc mv/alignment.cc mv/definition.cc mv/dependents.cc
  mv/invalidation.cc mv/lookup.cc mv/refresh.cc mv/view.cc mv/view_load.cc mv/view_save.cc name.cc
  state.cc state_hash.cc stored_message.cc upsert/busy_pages.cc upsert/doc_set.cc upsert/key_map.cc
  upsert/key_map_compaction.cc upsert/key_order.cc upsert/key_window.cc upsert/lookup.cc
  upsert/offer.cc upsert/page.cc upsert/page_memory.cc upsert/partition.cc
  upsert/partition_handlers.cc upsert/record_hashes.cc upsert/release.cc upsert/remap.cc
  upsert/report.cc upsert/segment_handlers.cc upsert/segments.cc upsert/table_handlers.cc
  upsert/table_load.cc upsert/table_save.cc)
epochal_expose_folder(epochal_state)
epochal_public_headers(epochal_state epochal)
target_link_libraries(epochal_state PUBLIC epochal_schema PRIVATE absl::flat_hash_map PkgConfig::xxhash)
if(EPOCHAL_SANITIZE MATCHES address)
  target_compile_definitions(epochal_state PRIVATE EPOCHAL_ADDRESS_SANITIZER)
endif()
