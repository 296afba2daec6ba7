# What every other target may use, the journal included.
add_library(epochal_base STATIC error.cc boundaries.cc text.cc)
epochal_expose_folder(epochal_base)
epochal_public_headers(epochal_base epochal)
target_link_libraries(epochal_base PUBLIC absl::status absl::statusor fmt::fmt PRIVATE PkgConfig::capnp)
