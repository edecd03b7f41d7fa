# libhannan.so. It exports only its C functions, so it cannot clash with another library's C++.
hannan_sources(sources .)
hannan_library(hannan_interface OBJECT SOURCES ${sources} PUBLIC hannan_store hannan_learners)
add_library(hannan_library SHARED)
target_link_libraries(hannan_library PRIVATE hannan_interface)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(hannan_library PRIVATE LINKER:--version-script=${exports} LINKER:--gc-sections
  $<$<NOT:$<BOOL:${HANNAN_SANITIZE}>>:LINKER:--no-undefined>)
set_target_properties(hannan_library PROPERTIES
  OUTPUT_NAME hannan LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${exports})
