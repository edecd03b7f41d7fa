# libFuzzer targets, for the `fuzz` preset. Other builds only declare them, for clang-tidy.
foreach(name nfg csv spec journal protocol)
  add_library(fuzz_${name}_code OBJECT EXCLUDE_FROM_ALL ${name}_fuzzer.cc)
  target_link_libraries(fuzz_${name}_code PUBLIC hannan_service hannan_learners)
  if(HANNAN_SANITIZE MATCHES fuzzer)
    add_executable(fuzz_${name})
    target_link_libraries(fuzz_${name} PRIVATE fuzz_${name}_code -fsanitize=fuzzer)
  endif()
endforeach()
