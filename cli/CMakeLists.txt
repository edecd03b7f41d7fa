hannan_sources(sources . commands)
add_executable(hannan ${sources})
target_link_libraries(hannan PRIVATE hannan_studies hannan_sdk hannan_learners CLI11::CLI11
  OpenSSL::Crypto)
hannan_unity(hannan)
hannan_cold(hannan)
hannan_allow_embed(embedded_files.cc)

add_dependencies(hannan hannan_schema hannan_library)  # Building the program also builds the library.

# The program finds its examples here in the build tree, as it does once installed.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/hannan)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/examples ${PROJECT_BINARY_DIR}/share/hannan/examples SYMBOLIC)
