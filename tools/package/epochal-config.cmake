# find_package(epochal [COMPONENTS archive etcd listener c]) gives epochal::epochal, and for each
# component a target such as epochal::archive. With c alone it gives only epochal::c, which needs no
# other package.
set(epochal_exports "")
foreach(epochal_component IN LISTS epochal_FIND_COMPONENTS)
  string(REGEX REPLACE "^(archive|etcd)$" remote epochal_export ${epochal_component})
  if(epochal_component MATCHES "^(archive|etcd|listener|c)$"
     AND EXISTS "${CMAKE_CURRENT_LIST_DIR}/${epochal_export}.cmake")
    set(epochal_${epochal_component}_FOUND TRUE)
    list(APPEND epochal_exports ${epochal_export})
  elseif(epochal_FIND_REQUIRED_${epochal_component})
    set(epochal_FOUND FALSE)
    set(epochal_NOT_FOUND_MESSAGE "this installation has no component ${epochal_component}")
    return()
  endif()
endforeach()

if(NOT epochal_FIND_COMPONENTS STREQUAL "c")
  include("${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake")
  epochal_find_dependencies(${epochal_exports})
  include("${CMAKE_CURRENT_LIST_DIR}/core.cmake")
endif()
foreach(epochal_export IN LISTS epochal_exports)
  include("${CMAKE_CURRENT_LIST_DIR}/${epochal_export}.cmake")
endforeach()
