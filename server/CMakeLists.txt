# The layers, lowest first. Each links only lower layers.

# The part of the engine that runs every round has a higher optimisation level.
hannan_sources(rounds engine/model engine/games engine/feedback engine/metrics)
hannan_library(hannan_rounds OBJECT SOURCES ${rounds} PUBLIC hannan_common PRIVATE Eigen3::Eigen hwy::hwy_contrib)
hannan_hot(hannan_rounds)

hannan_sources(engine engine/base engine/formats engine/analysis engine/spec engine/plan engine/match)
hannan_library(hannan_engine SOURCES ${engine} $<TARGET_OBJECTS:hannan_rounds>
  PUBLIC hannan_common Threads::Threads
  PRIVATE Eigen3::Eigen OpenSSL::Crypto PkgConfig::clp PkgConfig::yaml absl::flat_hash_map hwy::hwy_contrib libcsv::libcsv)
target_compile_definitions(hannan_engine PUBLIC HANNAN_VERSION="${PROJECT_VERSION}")

hannan_sources(store store/*)
hannan_library(hannan_store SOURCES ${store} PUBLIC hannan_engine PRIVATE ZLIB::ZLIB)
include(store/pages/Assets.cmake)

hannan_sources(service service/*)
hannan_library(hannan_service SOURCES ${service}
  PUBLIC hannan_store hannan_json
  PRIVATE hannan_services gRPC::grpc++_reflection OpenSSL::SSL PkgConfig::httplib)

hannan_sources(studies studies/*)
hannan_library(hannan_studies SOURCES ${studies} PUBLIC hannan_service PRIVATE Eigen3::Eigen OpenSSL::Crypto PkgConfig::httplib)
hannan_cold(hannan_studies)
# httplib includes <resolv.h>, whose macro `_res` breaks Eigen in the same translation unit.
set_source_files_properties(studies/tournament/rival_model.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

foreach(layer engine store service studies)
  hannan_precompile_headers(hannan_${layer})
endforeach()
