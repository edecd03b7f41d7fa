# `cmake --install`: the program with its examples and protocol, and the C++ SDK as the package Hannan.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS hannan COMPONENT program)
install(TARGETS hannan_library LIBRARY DESTINATION lib COMPONENT program)
install(FILES library/hannan.h TYPE INCLUDE COMPONENT program)
install(DIRECTORY examples proto DESTINATION ${CMAKE_INSTALL_DATADIR}/hannan COMPONENT program
  USE_SOURCE_PERMISSIONS
  PATTERN __pycache__ EXCLUDE PATTERN node_modules EXCLUDE REGEX "proto/CMakeLists.txt" EXCLUDE
  REGEX "examples/(cpp/build|go/(agent|bin|hannan)|java/target)$" EXCLUDE)

# Hannan::sdk plays a Player on a server. Hannan::learners has the built-in ones.
set(sdk_libraries sdk learners common kernels services proto)
foreach(name ${sdk_libraries})
  set_target_properties(hannan_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS hannan_${name} EXPORT Hannan COMPONENT sdk)
endforeach()
if(HANNAN_SANITIZE)  # A target that links instrumented libraries must be instrumented too.
  target_compile_options(hannan_common INTERFACE $<INSTALL_INTERFACE:-fsanitize=${HANNAN_SANITIZE}>)
  target_link_options(hannan_common INTERFACE $<INSTALL_INTERFACE:-fsanitize=${HANNAN_SANITIZE}>
                      LINKER:-u,hannan_sanitizers)
  target_sources(hannan_common PRIVATE ${PROJECT_SOURCE_DIR}/tests/sanitizers.cc)
endif()
install(DIRECTORY client common ${PROJECT_BINARY_DIR}/generated/hannan DESTINATION include/hannan
  COMPONENT sdk FILES_MATCHING PATTERN "*.h" PATTERN python EXCLUDE PATTERN json EXCLUDE)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/Hannan)
install(EXPORT Hannan NAMESPACE Hannan:: FILE HannanTargets.cmake DESTINATION ${package_directory} COMPONENT sdk)
write_basic_package_version_file(HannanConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/HannanConfig.cmake cmake/SdkDependencies.cmake
  ${PROJECT_BINARY_DIR}/HannanConfigVersion.cmake DESTINATION ${package_directory} COMPONENT sdk)
