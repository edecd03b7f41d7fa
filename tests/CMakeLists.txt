find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)

hannan_sources(sources support common client server library)
add_executable(hannan_tests ${sources})
hannan_unity(hannan_tests)
target_link_libraries(hannan_tests PRIVATE
  hannan_studies hannan_interface hannan_sdk GTest::gmock_main rapidcheck)
# The code under test is in the libraries; optimising the tests would only slow the build.
target_compile_options(hannan_tests PRIVATE -O0)
add_test(NAME unit COMMAND hannan_tests)

# This program links no layer above the engine, which shows that the engine depends on none.
add_executable(hannan_engine_standalone engine_standalone.cc)
target_link_libraries(hannan_engine_standalone PRIVATE hannan_engine hannan_learners)

# Declared only for clang-tidy. Sanitized builds compile this file into hannan_common.
add_library(hannan_sanitizers OBJECT EXCLUDE_FROM_ALL sanitizers.cc)
add_subdirectory(fuzz)
