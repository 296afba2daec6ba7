add_subdirectory(base)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(schemas ${CMAKE_CURRENT_SOURCE_DIR}/operations.capnp ${CMAKE_CURRENT_SOURCE_DIR}/image.capnp)
set(generated_files operations.capnp.h operations.capnp.c++ image.capnp.h image.capnp.c++)
list(TRANSFORM generated_files PREPEND ${generated}/schema/)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${generated_files}
  COMMAND ${EPOCHAL_CAPNP} compile -oc++:${generated} --src-prefix=${PROJECT_SOURCE_DIR} ${schemas}
  DEPENDS ${schemas}
  VERBATIM)

add_library(epochal_schema STATIC
  ${generated_files}
  check.cc combinations.cc decode.cc encode.cc form.cc record_batch.cc records.cc row.cc store_setters.cc
  suggest.cc table_setters.cc view_setters.cc wire.cc)
epochal_compile_in_batches(epochal_schema)
epochal_expose_folder(epochal_schema)
epochal_public_headers(epochal_schema epochal)
target_include_directories(epochal_schema SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
target_link_libraries(epochal_schema PUBLIC epochal_base PkgConfig::capnp)
