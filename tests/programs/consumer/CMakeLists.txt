# A user's project: it sets no flag of its own.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

find_package(shipscan REQUIRED)
add_executable(probe ../probe.cpp)
target_link_libraries(probe PRIVATE shipscan::shipscan)

add_executable(launch_probe launch_probe.cpp)
target_link_libraries(launch_probe PRIVATE shipscan::runtime)

if(WITH_TORCH)
  find_package(shipscan REQUIRED COMPONENTS torch)
  add_executable(torch_probe torch_probe.cpp)
  target_link_libraries(torch_probe PRIVATE shipscan::torch)
endif()
