hannan_library(hannan_kernels
  SOURCES kernels/elementary.cc kernels/gather.cc kernels/maxima.cc kernels/project.cc
          kernels/sample.cc kernels/variates.cc simd.cc
  PUBLIC absl::status absl::strings
  PRIVATE hwy::hwy)
hannan_hot(hannan_kernels)

set(sources action_set.cc random.cc rows.cc schedule.cc state.cc status.cc text.cc wire.cc)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP common)
hannan_library(hannan_common
  SOURCES ${sources}
  PUBLIC hannan_kernels hannan_proto absl::statusor absl::str_format absl::synchronization
  PRIVATE absl::cord)
hannan_hot(hannan_common)

# The JSON protocol's codec. It is separate so that the SDK does not depend on RapidJSON.
hannan_sources(json json)
hannan_library(hannan_json SOURCES ${json} PUBLIC hannan_common)
target_include_directories(hannan_json SYSTEM PRIVATE ${HANNAN_RAPIDJSON_INCLUDE_DIR})
