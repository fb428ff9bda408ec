list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")

find_package(Threads REQUIRED)
find_package(LibDw REQUIRED)
find_package(ZLIB REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)

# Says that `part` is left out for want of `dependency`. A strict build, as in CI, fails instead.
function(shipscan_skip part dependency)
  if(SHIPSCAN_STRICT)
    message(FATAL_ERROR "shipscan: ${dependency} was not found, and ${part} needs it")
  endif()
  message(STATUS "shipscan: leaving out ${part}, because ${dependency} was not found")
endfunction()

if(SHIPSCAN_WITH_TORCH)
  find_package(Torch QUIET)
  if(NOT Torch_FOUND)
    shipscan_skip("shipscan::torch" "LibTorch")
  endif()
endif()
