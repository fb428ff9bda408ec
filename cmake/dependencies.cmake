list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")

# Says that `part` is left out for want of `dependency`. A strict build, as in CI, fails instead.
function(shipscan_skip part dependency)
  if(SHIPSCAN_STRICT)
    message(FATAL_ERROR "shipscan: ${dependency} was not found, and ${part} needs it")
  endif()
  message(STATUS "shipscan: leaving out ${part}, because ${dependency} was not found")
endfunction()

if(SHIPSCAN_WITH_PYTHON)
  find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
  if(Python_FOUND)
    execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    find_package(nanobind CONFIG QUIET)
  endif()
  if(SKBUILD AND NOT nanobind_FOUND)
    message(FATAL_ERROR "shipscan needs Python 3.10 or later with its headers (python3-dev on Debian and Ubuntu)")
  elseif(NOT nanobind_FOUND)
    shipscan_skip("the Python package" "nanobind, or Python 3.10 or later with its headers,")
  endif()
endif()

if(SKBUILD)  # PyPI's package has the headers alone.
  find_path(NLOHMANN_JSON_INCLUDE_DIR nlohmann/json.hpp PATH_SUFFIXES nlohmann_json/include REQUIRED)
  add_library(nlohmann_json::nlohmann_json INTERFACE IMPORTED)
  target_include_directories(nlohmann_json::nlohmann_json INTERFACE "${NLOHMANN_JSON_INCLUDE_DIR}")
else()
  find_package(nlohmann_json 3.9 REQUIRED)
endif()

# pip builds against PyPI's copy of zlib, and the command then runs with the system's, as a manylinux wheel may. PyPI's
# static library is no use: it is not position-independent.
if(SKBUILD AND LINUX)
  list(TRANSFORM CMAKE_PREFIX_PATH APPEND /cmeel.prefix OUTPUT_VARIABLE ZLIB_ROOT)
  find_library(ZLIB_LIBRARY libz.so HINTS ${ZLIB_ROOT} PATH_SUFFIXES lib64 lib REQUIRED)
endif()
find_package(ZLIB REQUIRED)

# For the wheel. The static library gives only the readers that are used; the shared one would bring OpenSSL, libxml2,
# ICU and LZO along.
if(SHIPSCAN_LINK_LIBARCHIVE)
  find_path(LibArchive_INCLUDE_DIR archive.h REQUIRED)
  find_library(LibArchive_LIBRARY libarchive.a REQUIRED)
  find_library(LibArchive_lzma_LIBRARY NAMES lzma liblzma.so.5 NAMES_PER_DIR REQUIRED)
  foreach(name bz2 lz4 zstd iconv)
    find_library(LibArchive_${name}_LIBRARY ${name} REQUIRED)
  endforeach()
  add_library(shipscan_libarchive INTERFACE IMPORTED)
  target_include_directories(shipscan_libarchive INTERFACE "${LibArchive_INCLUDE_DIR}")
  target_link_libraries(shipscan_libarchive INTERFACE
    ${LibArchive_LIBRARY} ${LibArchive_lzma_LIBRARY} ${LibArchive_bz2_LIBRARY} ${LibArchive_lz4_LIBRARY}
    ${LibArchive_zstd_LIBRARY} ${LibArchive_iconv_LIBRARY})
endif()

# pip installs no C++ library, and needs libdw only for the command's checks of C++ programs.
if(SKBUILD AND SHIPSCAN_WITH_NATIVE)
  set(SHIPSCAN_WITH_TORCH OFF)
  set(SHIPSCAN_WITH_RUNTIME OFF)
  set(SHIPSCAN_WITH_CUDA OFF)
  find_package(LibDw QUIET)
  if(NOT LibDw_FOUND)
    shipscan_skip("the check of C++ programs" "libdw")
    set(SHIPSCAN_WITH_NATIVE OFF)
  endif()
endif()

if(SHIPSCAN_WITH_NATIVE)
  find_package(Threads REQUIRED)
  find_package(LibDw REQUIRED)
endif()

if(SHIPSCAN_WITH_NATIVE AND SHIPSCAN_WITH_TORCH)
  find_package(Torch QUIET)
  if(NOT Torch_FOUND)
    shipscan_skip("shipscan::torch" "LibTorch")
  endif()
endif()

if(SHIPSCAN_WITH_NATIVE AND SHIPSCAN_WITH_RUNTIME)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI 3 QUIET COMPONENTS CXX)
  if(NOT MPI_CXX_FOUND)
    shipscan_skip("shipscan::runtime" "MPI")
  endif()
endif()

if(SHIPSCAN_WITH_NATIVE AND SHIPSCAN_WITH_CUDA)
  find_package(CUDAToolkit QUIET)
  find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  find_library(NCCL_LIBRARY nccl HINTS ${CUDAToolkit_LIBRARY_DIR})
endif()
