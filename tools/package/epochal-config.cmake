# find_package(epochal [COMPONENTS archive etcd]) gives epochal::epochal, and for each component
# epochal::archive or epochal::etcd.
set(epochal_remote OFF)
foreach(epochal_component IN LISTS epochal_FIND_COMPONENTS)
  if(epochal_component MATCHES "^(archive|etcd)$"
     AND EXISTS "${CMAKE_CURRENT_LIST_DIR}/remote.cmake")
    set(epochal_${epochal_component}_FOUND TRUE)
    set(epochal_remote ON)
  elseif(epochal_FIND_REQUIRED_${epochal_component})
    set(epochal_FOUND FALSE)
    set(epochal_NOT_FOUND_MESSAGE "this installation has no component ${epochal_component}")
    return()
  endif()
endforeach()

include("${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake")
epochal_find_dependencies(${epochal_remote})
include("${CMAKE_CURRENT_LIST_DIR}/core.cmake")
if(epochal_remote)
  include("${CMAKE_CURRENT_LIST_DIR}/remote.cmake")
endif()
