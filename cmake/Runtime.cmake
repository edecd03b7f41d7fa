# Makes the binaries run wherever their libraries do, although the compiler is newer than those.
#
# The binaries link the oldest libstdc++.so.6 that is installed beside gRPC, which is the
# distribution's own, and take only the symbols that it lacks from the compiler's libstdc++.a. A wholly
# static or hidden runtime (--exclude-libs) would duplicate state that protobuf shares with us, such
# as that of std::call_once. -lgcc likewise supplies arithmetic routines that an old libgcc_s lacks.
get_target_property(grpc_library gRPC::grpc++ LOCATION)
cmake_path(GET grpc_library PARENT_PATH library_directory)
file(GLOB shared_runtimes ${library_directory}/libstdc++.so.6.*[0-9])
list(SORT shared_runtimes COMPARE NATURAL)
list(POP_FRONT shared_runtimes shared_runtime)
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.a
  OUTPUT_VARIABLE static_runtime OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

# Sanitized builds are never installed elsewhere.
if(NOT HANNAN_SANITIZE AND shared_runtime AND EXISTS ${static_runtime})
  add_link_options($<$<LINK_LANGUAGE:CXX>:-nostdlib++>)
  string(APPEND CMAKE_CXX_STANDARD_LIBRARIES " ${shared_runtime} ${static_runtime} -lm -lgcc")
endif()
