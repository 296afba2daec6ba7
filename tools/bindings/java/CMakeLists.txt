# The binding's two native parts. Maven takes both from `out`.
set(out ${PROJECT_BINARY_DIR}/java/from-cmake)

# Only the JDK's headers are needed. FindJNI would not follow the javac on the PATH.
find_program(EPOCHAL_JAVAC javac HINTS ENV JAVA_HOME PATH_SUFFIXES bin REQUIRED)
file(REAL_PATH ${EPOCHAL_JAVAC} javac)
cmake_path(SET headers NORMALIZE ${javac}/../../include)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)
add_library(epochal_jni MODULE native/jni.cc)
target_include_directories(epochal_jni SYSTEM PRIVATE ${headers} ${headers}/linux)
target_link_libraries(epochal_jni PRIVATE epochal_c_objects)
target_link_options(epochal_jni PRIVATE
  LINKER:--version-script=${exports},--as-needed,--no-undefined,-z,nodelete)
# Java's os.arch says amd64 where CMake says x86_64.
string(REPLACE x86_64 amd64 arch ${CMAKE_SYSTEM_PROCESSOR})
set_target_properties(epochal_jni PROPERTIES LINK_DEPENDS ${exports}
  LIBRARY_OUTPUT_DIRECTORY ${out}/resources/org/epochal/linux-${arch})

add_executable(epochal-java-operations native/operations.cc)
target_link_libraries(epochal-java-operations PRIVATE epochal_schema absl::strings)
add_custom_command(OUTPUT ${out}/sources.stamp
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${out}/sources
  COMMAND epochal-java-operations ${out}/sources/org/epochal
  COMMAND ${CMAKE_COMMAND} -E touch ${out}/sources.stamp
  DEPENDS epochal-java-operations VERBATIM)
add_custom_target(epochal_java ALL DEPENDS epochal_jni ${out}/sources.stamp)
