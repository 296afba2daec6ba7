add_library(epochal_state STATIC
  apply.cc audit.cc image_load.cc image_save.cc state.cc state_hash.cc stored_message.cc
  mv/handlers.cc mv/view.cc
  upsert/doc_set.cc upsert/handlers.cc upsert/key_map.cc upsert/key_order.cc
  upsert/key_window.cc upsert/offer.cc upsert/page.cc upsert/page_memory.cc upsert/partition.cc
  upsert/record_hashes.cc upsert/segments.cc)
epochal_expose_folder(epochal_state)
target_include_directories(epochal_state PUBLIC include)
target_link_libraries(epochal_state PUBLIC epochal_schema PRIVATE PkgConfig::xxhash)
