# The compiler settings that every target shares, and the functions that declare targets.

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros
                                  CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

# Results are bit-identical on every CPU because the compiler may not fuse a multiply with an add.
# The next three flags change no value: they let loops with sqrt and ?: be vectorised, and calls
# within the shared library be inlined.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-trapping-math -fno-semantic-interposition -Wall -Wextra
                    -Wno-missing-field-initializers)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(hot_path_options -O3)
set(cold_path_options -O1)
if(HANNAN_SANITIZE)
  set(hot_path_options -O1)
  set(cold_path_options -O0)
  add_compile_options(-O0 -g1 -fsanitize=${HANNAN_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${HANNAN_SANITIZE})
endif()

# Lists the sources in the given directories. Each directory is one unity translation unit, so that
# its headers are parsed once. File-local names must therefore be unique within a directory.
function(hannan_sources variable)
  list(TRANSFORM ARGN APPEND /*.cc)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH directory)
    cmake_path(GET directory FILENAME group)
    if(NOT source MATCHES /registry.cc)  # It calls templates that the others specialise.
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# Lets `source` #embed generated files. #embed is standard in C23, and an extension in C++23.
# ccache's direct mode does not track embedded files, and any -Wp option turns that mode off.
function(hannan_allow_embed source)
  set(options --embed-dir=${PROJECT_BINARY_DIR}/generated -Wp,-UHANNAN_UNDEFINED
              $<IF:$<CXX_COMPILER_ID:Clang>,-Wno-c23-extensions,-Wno-c++26-extensions>)
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "${options}"
    SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
endfunction()

function(hannan_unity target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${HANNAN_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()

function(hannan_library name)
  cmake_parse_arguments(ARG "OBJECT" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  if(ARG_OBJECT)
    add_library(${name} OBJECT ${ARG_SOURCES})
  else()
    add_library(${name} STATIC ${ARG_SOURCES})
  endif()
  hannan_unity(${name})
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
                                            $<INSTALL_INTERFACE:include/hannan>)
  target_compile_features(${name} PUBLIC cxx_std_23)
  target_link_libraries(${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()

# For the code that runs every round: -O3 vectorises the loops of common/loops.h.
function(hannan_hot target)
  target_compile_options(${target} PRIVATE ${hot_path_options})
endfunction()

# For code that only sets matches up and prints results: -O1 compiles a third faster.
function(hannan_cold target)
  target_compile_options(${target} PRIVATE ${cold_path_options})
endfunction()

# Parses the headers that most files include only once, for a target with several directories.
function(hannan_precompile_headers target)
  target_precompile_headers(${target} PRIVATE
    <algorithm> <chrono> <cmath> <filesystem> <fstream> <functional> <map> <mutex> <set> <thread>
    <absl/status/statusor.h> <absl/strings/str_format.h> <absl/strings/str_join.h>
    <absl/strings/str_split.h> <google/protobuf/struct.pb.h> <hannan/v1/play.pb.h>)
endfunction()
