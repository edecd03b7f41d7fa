# A separate CMake project, which bench/run builds.
cmake_minimum_required(VERSION 4.4)
project(HannanEcho LANGUAGES C CXX)

find_package(gRPC CONFIG REQUIRED)
add_executable(echo echo.cc)
target_compile_features(echo PRIVATE cxx_std_23)
target_compile_options(echo PRIVATE -Wno-cpp)  # Debian's Abseil includes <ciso646>.
target_link_libraries(echo PRIVATE gRPC::grpc++)
