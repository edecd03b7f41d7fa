# Generated code must match the protobuf runtime, so it is built here and never committed.
set(messages learner play game spec results inspection journal control ledger tournament library)
set(services play control)

# protoc finds its standard imports through /proc, which a chroot may lack.
set(imports -I${CMAKE_CURRENT_SOURCE_DIR} -I$<TARGET_FILE_DIR:protobuf::protoc>/../include)

set(output_directory ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${output_directory})

function(generate_sources sources_var suffix directory names)
  foreach(name ${names})
    set(proto ${CMAKE_CURRENT_SOURCE_DIR}/${directory}/${name}.proto)
    set(stem ${output_directory}/${directory}/${name}.${suffix})
    add_custom_command(OUTPUT ${stem}.cc ${stem}.h DEPENDS ${proto}
      COMMAND protobuf::protoc ${imports} ${ARGN} ${proto})
    list(APPEND sources ${stem}.cc)
  endforeach()
  set(${sources_var} ${sources} PARENT_SCOPE)
endfunction()

generate_sources(message_sources pb hannan/v1 "${messages}" --cpp_out=${output_directory})
hannan_library(hannan_proto SOURCES ${message_sources} PUBLIC protobuf::libprotobuf)
target_include_directories(hannan_proto SYSTEM PUBLIC $<BUILD_INTERFACE:${output_directory}>)

generate_sources(service_sources grpc.pb hannan/v1 "${services}"
  --grpc_out=${output_directory} --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
generate_sources(health_source pb grpc/health/v1 health --cpp_out=${output_directory})
list(APPEND service_sources ${health_source})
hannan_library(hannan_services SOURCES ${service_sources} PUBLIC hannan_proto gRPC::grpc++)

# The schema with its comments, which `hannan list` prints.
list(TRANSFORM messages REPLACE "(.+)" "${CMAKE_CURRENT_SOURCE_DIR}/hannan/v1/\\1.proto")
add_custom_command(OUTPUT ${output_directory}/schema.binpb DEPENDS ${messages}
  COMMAND protobuf::protoc ${imports} --include_imports --include_source_info
          --descriptor_set_out=${output_directory}/schema.binpb ${CMAKE_CURRENT_SOURCE_DIR}/hannan/v1/spec.proto)
add_custom_target(hannan_schema DEPENDS ${output_directory}/schema.binpb)

add_custom_target(hannan_generated DEPENDS ${message_sources} ${service_sources} ${output_directory}/schema.binpb)
