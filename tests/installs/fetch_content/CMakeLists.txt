# A user's project: it sets no flag of its own.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

include(FetchContent)
FetchContent_Declare(shipscan GIT_REPOSITORY "${REPOSITORY}" GIT_TAG main)
FetchContent_MakeAvailable(shipscan)

add_executable(probe ../../programs/probe.cpp)
target_link_libraries(probe PRIVATE shipscan::shipscan)
add_executable(courier ../../programs/courier.cpp)
target_link_libraries(courier PRIVATE shipscan::shipscan)
