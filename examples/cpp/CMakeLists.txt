# Builds against the installed SDK: cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 4.4)
project(Agent CXX)

find_package(Hannan 0.3 REQUIRED)
add_executable(agent agent.cc)
target_link_libraries(agent PRIVATE Hannan::sdk)
