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

# Debian has Kokkos as a part of Trilinos.
find_path(KOKKOS_INCLUDE_DIR Kokkos_Core.hpp PATH_SUFFIXES trilinos REQUIRED)
find_library(KOKKOS_LIBRARY trilinos_kokkoscore REQUIRED)
add_executable(views kokkos_views.cpp)
target_include_directories(views SYSTEM PRIVATE "${KOKKOS_INCLUDE_DIR}")
target_link_libraries(views PRIVATE shipscan::shipscan "${KOKKOS_LIBRARY}")
