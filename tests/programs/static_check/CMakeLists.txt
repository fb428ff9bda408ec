# A user's project with a check in its build.
cmake_minimum_required(VERSION 3.25)
project(checked CXX)

find_package(shipscan REQUIRED)
add_executable(plain plain.cpp)
shipscan_check(plain TYPES data::FileLoader data::Undecided SILENCE ${SILENCE} needs-run)

find_package(OpenSSL REQUIRED)
add_executable(demo ../../../examples/demo.cpp)
target_link_libraries(demo PRIVATE shipscan::shipscan OpenSSL::SSL)
shipscan_check(demo)
