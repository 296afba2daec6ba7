cmake_minimum_required(VERSION 3.25)
project(epochal VERSION 1.0.0 LANGUAGES CXX
  DESCRIPTION "A journaled metadata state machine for analytical databases")

option(EPOCHAL_TOOLS "Build the command-line tool" ${PROJECT_IS_TOP_LEVEL})
option(EPOCHAL_TESTS "Build the tests, the examples and epochal-bench" ${PROJECT_IS_TOP_LEVEL})
option(EPOCHAL_REMOTE "Build epochal::archive and epochal::etcd, which need libcurl" ${PROJECT_IS_TOP_LEVEL})
option(EPOCHAL_INSTALL "Make the rules to install and to package" ${PROJECT_IS_TOP_LEVEL})
option(EPOCHAL_PEERS "Build the benchmark beside RocksDB, SQLite and LMDB" OFF)
option(EPOCHAL_WERROR "Treat warnings as errors" OFF)
set(EPOCHAL_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
    set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "" FORCE)
  endif()
endif()

add_compile_options(-Wall -Wextra $<$<CXX_COMPILER_ID:Clang>:-Wthread-safety>
  $<$<BOOL:${EPOCHAL_WERROR}>:-Werror>)
if(EPOCHAL_SANITIZE)
  add_compile_options(-fsanitize=${EPOCHAL_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${EPOCHAL_SANITIZE})
endif()

if(EPOCHAL_TOOLS OR EPOCHAL_TESTS)
  set(EPOCHAL_REMOTE ON)
endif()
find_program(EPOCHAL_CAPNP capnp REQUIRED)
include(tools/package/dependencies.cmake)
epochal_find_dependencies(${EPOCHAL_REMOTE})

# Makes the current folder, and no other, includable as "<folder>/file.h" by whatever links
# `target`. An include against the direction of the dependencies then fails to compile.
function(epochal_expose_folder target)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  set(root ${CMAKE_CURRENT_BINARY_DIR}/exposed)
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${folder} SYMBOLIC)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${root}>)
endfunction()

# Gives `targets` the current folder's public headers, and installs those.
function(epochal_public_headers)
  foreach(target IN LISTS ARGN)
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_INCLUDE_DIRECTORIES
      $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
    set_property(TARGET ${target} APPEND PROPERTY INCLUDE_DIRECTORIES
      ${CMAKE_CURRENT_SOURCE_DIR}/include)
  endforeach()
  if(EPOCHAL_INSTALL)
    install(DIRECTORY include/epochal TYPE INCLUDE)
  endif()
endfunction()

# For a target whose files spend most of their time in the same headers: compiles six at a time.
function(epochal_compile_in_batches target)
  if(NOT CMAKE_UNITY_BUILD)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 6)
  endif()
endfunction()

# What a host links. It sees the headers under epochal/ and Abseil, and nothing else.
add_library(epochal INTERFACE)
add_library(epochal::epochal ALIAS epochal)
target_compile_features(epochal INTERFACE cxx_std_20)
target_link_libraries(epochal INTERFACE absl::status absl::statusor $<LINK_ONLY:epochal_replay>)

add_subdirectory(schema)
add_subdirectory(journal)
add_subdirectory(state)
add_subdirectory(replay)
if(EPOCHAL_TOOLS OR EPOCHAL_TESTS)
  add_subdirectory(tools)
endif()
if(EPOCHAL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(EPOCHAL_INSTALL)
  add_subdirectory(tools/package)
endif()
