# Stops the configuration with one message if CMake or the compiler is too old.

function(hannan_require_version tool actual minimum path)
  if(actual VERSION_LESS minimum)
    message(FATAL_ERROR "Hannan needs ${tool} ${minimum} or later, but ${path} is ${tool} ${actual}. "
      "Put a newer one first on PATH (see docs/install.md), delete ${CMAKE_BINARY_DIR}, and build again.")
  endif()
endfunction()

# Clang builds the fuzzers.
function(hannan_require_compiler)
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    hannan_require_version(Clang ${CMAKE_CXX_COMPILER_VERSION} 22 ${CMAKE_CXX_COMPILER})
  else()
    hannan_require_version(GCC ${CMAKE_CXX_COMPILER_VERSION} 16 ${CMAKE_CXX_COMPILER})
  endif()
endfunction()
