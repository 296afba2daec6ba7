add_library(epochal_protocol STATIC
  answer.cc commits.cc listener.cc reads.cc request.cc rights.cc session.cc socket/client.cc
  socket/connection.cc socket/endpoint.cc socket/server.cc)
epochal_compile_in_batches(epochal_protocol)
target_link_libraries(epochal_protocol PUBLIC epochal_json)

add_library(epochal_listener INTERFACE)
add_library(epochal::listener ALIAS epochal_listener)
set_target_properties(epochal_listener PROPERTIES EXPORT_NAME listener)
epochal_public_headers(epochal_protocol epochal_listener)
target_link_libraries(epochal_listener INTERFACE epochal $<LINK_ONLY:epochal_protocol>)
