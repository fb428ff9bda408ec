cmake_minimum_required(VERSION 3.25)
project(shipscan VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Names what keeps a closure from reaching a worker, and what makes it big")

option(SHIPSCAN_BUILD_TESTS "Build the tests" OFF)
option(SHIPSCAN_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(SHIPSCAN_WITH_TORCH "Build shipscan::torch if LibTorch is found" ON)
option(SHIPSCAN_WITH_CUDA "Build the tests that need the CUDA toolkit" ON)
option(SHIPSCAN_STRICT "Make warnings errors, and a missing optional dependency too" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(GNUInstallDirs)
include(cmake/platform.cmake)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

add_subdirectory(lib)
if(SHIPSCAN_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(SHIPSCAN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
include(cmake/install.cmake)
