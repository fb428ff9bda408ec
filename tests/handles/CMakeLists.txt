# The handles of MPI, HDF5 and OpenMP, made by the real libraries.
find_program(UNSHARE unshare)
find_program(PYTHON3 python3)
if(NOT (UNSHARE AND PYTHON3))
  shipscan_skip("the tests of MPI's handles" "unshare or Python")
  return()
endif()

# MPI listens on every interface, and leaves files in /dev/shm.
function(shipscan_add_mpi_test name)
  add_executable(${name} mpi_test.cpp ${ARGN})
  shipscan_own_code(${name})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name}
           COMMAND ${UNSHARE} --map-root-user --net --mount sh -c "mount -t tmpfs none /dev/shm && exec \"$@\"" sh
                   ${PYTHON3} "${PROJECT_SOURCE_DIR}/tests/support/network.py" loopback
                   $<TARGET_FILE:${name}> --gtest_brief=1 --gtest_filter=-Libgomp.*)
  shipscan_tests_start_mpi(${name})
endfunction()

# MPICH cannot be installed beside Open MPI, so `./dev test mpich` gives it an environment and a build of its own.
if(SHIPSCAN_TEST_BUILDS STREQUAL "mpich")
  find_path(MPICH_INCLUDE_DIR mpi_abi.h PATHS "${MPICH_ROOT}/include" NO_DEFAULT_PATH REQUIRED)
  foreach(library mpich mpi_abi)
    find_library(${library}_LIBRARY ${library} PATHS "${MPICH_ROOT}/lib" NO_DEFAULT_PATH REQUIRED)
    shipscan_add_mpi_test(${library}_test)
    target_include_directories(${library}_test SYSTEM BEFORE PRIVATE "${MPICH_INCLUDE_DIR}")
    target_link_libraries(${library}_test PRIVATE "${${library}_LIBRARY}")
  endforeach()
  target_compile_definitions(mpich_test PRIVATE MPICH_SKIP_MPICXX)
  target_compile_definitions(mpi_abi_test PRIVATE MPI_ABI)
  return()
endif()

# The compiler's own: LLVM's omp.h may come first on the include path, and its locks have another layout than GCC's.
function(shipscan_find_compiler_file variable name)
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=${name}
                  OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(${variable} "${path}" PARENT_SCOPE)
endfunction()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3 QUIET COMPONENTS CXX)
find_path(HDF5_INCLUDE_DIR hdf5.h PATH_SUFFIXES hdf5/serial)
find_library(HDF5_LIBRARY NAMES hdf5 hdf5_serial)
find_library(LLVM_OPENMP_LIBRARY omp)
shipscan_find_compiler_file(openmp_header include/omp.h)
if(NOT (MPI_CXX_FOUND AND HDF5_INCLUDE_DIR AND HDF5_LIBRARY AND LLVM_OPENMP_LIBRARY AND EXISTS "${openmp_header}"))
  shipscan_skip("the tests of other libraries' handles" "MPI, HDF5 or LLVM's OpenMP")
  return()
endif()

add_library(openmp_tests OBJECT openmp_test.cpp)
shipscan_own_code(openmp_tests)
target_link_libraries(openmp_tests PRIVATE test_support)
target_compile_definitions(openmp_tests PRIVATE OPENMP_HEADER="${openmp_header}")

shipscan_add_mpi_test(handles_test hdf5_test.cpp)
target_include_directories(handles_test SYSTEM PRIVATE "${HDF5_INCLUDE_DIR}")
target_link_libraries(handles_test PRIVATE openmp_tests MPI::MPI_CXX "${HDF5_LIBRARY}" "${LLVM_OPENMP_LIBRARY}")

if(TARGET shipscan_command)
  add_test(NAME mpi_static_check COMMAND shipscan_command check $<TARGET_FILE:handles_test> --type Exchange)
  set_tests_properties(mpi_static_check PROPERTIES PASS_REGULAR_EXPRESSION "an MPI communicator cannot leave")
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  shipscan_find_compiler_file(libgomp libgomp.a)  # In a conda environment, libgomp.so.1 can be LLVM's runtime.
  add_executable(libgomp_test)
  target_link_libraries(libgomp_test PRIVATE openmp_tests test_support "${libgomp}")
  add_test(NAME libgomp_test COMMAND libgomp_test --gtest_brief=1 --gtest_filter=-LlvmOpenMp.*)
endif()
