add_library(epochal_state STATIC
  apply.cc attributes.cc audit.cc cow/name.cc image/stored_message.cc image/values.cc
  mv/alignment.cc mv/definition.cc mv/dependents.cc mv/describe.cc mv/invalidation.cc mv/lookup.cc
  mv/refresh.cc mv/renaming.cc mv/usability.cc mv/view.cc mv/view_load.cc mv/view_save.cc outline.cc
  stamps.cc state.cc state_hash.cc store_handlers.cc upsert/handlers/doc_log.cc
  upsert/handlers/fetch.cc upsert/handlers/offer.cc upsert/handlers/partition_handlers.cc
  upsert/handlers/release.cc upsert/handlers/removal.cc upsert/handlers/removal_from_layers.cc
  upsert/handlers/removal_from_maps.cc upsert/handlers/row_adder.cc
  upsert/handlers/segment_handlers.cc upsert/handlers/table_handlers.cc upsert/keys/key_map.cc
  upsert/keys/key_map_compaction.cc upsert/keys/key_map_lending.cc upsert/keys/key_order.cc
  upsert/keys/key_window.cc upsert/keys/page.cc upsert/keys/record_hashes.cc upsert/keys/remap.cc
  upsert/layers/entry_scan.cc upsert/layers/flush.cc upsert/layers/page_packer.cc
  upsert/layers/search.cc upsert/layers/settle.cc upsert/lookup.cc upsert/partition.cc
  upsert/queue/lane.cc upsert/queue/posting.cc upsert/queue/record_queue.cc upsert/queue/slice.cc
  upsert/report.cc upsert/segments/doc_bitmap.cc upsert/segments/doc_set.cc
  upsert/segments/ledger.cc upsert/segments/segments.cc upsert/table_load.cc upsert/table_save.cc)
epochal_compile_in_batches(epochal_state)
epochal_expose_folder(epochal_state)
epochal_public_headers(epochal_state epochal)
target_link_libraries(epochal_state PUBLIC epochal_schema PRIVATE absl::hash PkgConfig::xxhash)
