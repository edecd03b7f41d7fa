# What the SDK links, for this build and for projects that use the installed package.
enable_language(C)  # gRPC's own dependencies are found with it.
find_package(Threads REQUIRED)
# Debian ships no CMake config for protobuf; current releases need theirs.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf MODULE REQUIRED)
endif()
find_package(gRPC CONFIG REQUIRED)
find_package(absl CONFIG REQUIRED)
# Debian's Abseil includes <ciso646>, which has a #warning.
set_property(TARGET absl::config APPEND PROPERTY INTERFACE_COMPILE_OPTIONS -Wno-cpp)
find_package(hwy CONFIG REQUIRED)
