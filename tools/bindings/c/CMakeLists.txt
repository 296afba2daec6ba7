# The C API. Tests, and bindings that carry the library inside them, link the objects.
add_library(epochal_c_objects OBJECT
  admission_handles.cc api.cc call.cc handle.cc host.cc open.cc packing.cc refresh_handles.cc
  snapshot_handles.cc store_handle.cc)
epochal_compile_in_batches(epochal_c_objects)
target_compile_definitions(epochal_c_objects PRIVATE EPOCHAL_VERSION="${PROJECT_VERSION}")
target_link_libraries(epochal_c_objects PUBLIC epochal_protocol)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_library(epochal_c SHARED)
add_library(epochal::c ALIAS epochal_c)
epochal_public_headers(epochal_c_objects epochal_c)
target_link_libraries(epochal_c PRIVATE epochal_c_objects)
# The library's threads outlive a call, and its statics are never destroyed, so it stays loaded.
target_link_options(epochal_c PRIVATE LINKER:--version-script=${exports},--as-needed,-z,nodelete)
set_target_properties(epochal_c PROPERTIES EXPORT_NAME c OUTPUT_NAME epochal
  VERSION ${PROJECT_VERSION} SOVERSION 1 LINK_DEPENDS ${exports})

if(EPOCHAL_INSTALL)
  include(GNUInstallDirs)
  # The file finds the rest from its own place, so an installation can be moved.
  file(RELATIVE_PATH to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
  file(RELATIVE_PATH include_folder ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  string(REGEX REPLACE "/$" "" to_prefix ${to_prefix})
  configure_file(epochal.pc.in epochal.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/epochal.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
