find_package(GTest REQUIRED)
find_package(OpenSSL REQUIRED)

set(SHIPSCAN_TEST_BUILDS "" CACHE STRING
    "Build only the walker's tests, in each of these ways (see tests/native/CMakeLists.txt); or no_asan, mpich or libtorch")

if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  set(sanitized ON)
endif()

add_library(test_support STATIC support/reports.cpp support/shipping.cpp support/stepwise.cpp)
shipscan_own_code(test_support)
target_include_directories(test_support PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/lib")
target_link_libraries(test_support PUBLIC shipscan::shipscan GTest::gtest PRIVATE LibDw::LibDw)

function(shipscan_add_test name)
  add_executable(${name} ${ARGN})
  shipscan_own_code(${name})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
endfunction()

function(shipscan_add_test_under_caps program)
  add_test(NAME walker_under_caps COMMAND prlimit --as=1073741824 --stack=1048576 --cpu=60
           $<TARGET_FILE:${program}> --gtest_brief=1 --gtest_filter=DeepStructures.*:WildMemory.*)
endfunction()

# Open MPI's memory hooks overwrite ASan's, it frees little at exit, and a worker that crashes must die of its signal.
function(shipscan_tests_start_mpi)
  if(sanitized)
    set_property(TEST ${ARGN} PROPERTY ENVIRONMENT_MODIFICATION
                 "OMPI_MCA_memory=set:^patcher" "ASAN_OPTIONS=string_append::detect_leaks=0:handle_segv=0")
  endif()
endfunction()

if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
  shipscan_add_test(concurrency_test native/concurrency_test.cpp)
  target_compile_definitions(concurrency_test PRIVATE SHIPSCAN_SANITIZED)
  return()
endif()

if(SHIPSCAN_TEST_BUILDS STREQUAL "no_asan")
  add_subdirectory(no_asan)
  add_subdirectory(arrivals)
  if(TARGET arrivals_test)
    set_target_properties(arrivals_test PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  set_target_properties(test_support PROPERTIES EXCLUDE_FROM_ALL ON)
  return()
endif()

if(SHIPSCAN_TEST_BUILDS STREQUAL "mpich")
  add_subdirectory(handles)
  return()
endif()

if(SHIPSCAN_TEST_BUILDS STREQUAL "libtorch")
  add_subdirectory(torch)
  return()
endif()

add_subdirectory(fuzz)
add_subdirectory(native)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND NOT sanitized)
  add_subdirectory(arrivals)
endif()

# These take long to compile, and depend little on how: once with each compiler is enough.
if(sanitized OR NOT SHIPSCAN_TEST_BUILDS)
  shipscan_add_test(round_trip_test native/round_trip_test.cpp)
  target_compile_options(round_trip_test PRIVATE -O0)
  if(NOT sanitized)
    target_sources(round_trip_test PRIVATE native/large_payload_test.cpp)
  endif()
endif()
if(NOT SHIPSCAN_TEST_BUILDS OR (sanitized AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang"))
  find_package(cereal CONFIG QUIET)
  find_package(Boost CONFIG QUIET COMPONENTS serialization)
  if(cereal_FOUND AND Boost_FOUND)
    shipscan_add_test(archives_test archives/boost_test.cpp archives/cereal_test.cpp archives/elsewhere.cpp)
    target_link_libraries(archives_test PRIVATE cereal::cereal Boost::serialization)
    target_compile_options(archives_test PRIVATE -O0)
  else()
    shipscan_skip("the tests of the cereal and Boost adapters" "cereal or Boost.Serialization")
  endif()
  add_subdirectory(handles)
  add_subdirectory(libraries)
endif()
if(SHIPSCAN_TEST_BUILDS)
  return()
endif()

shipscan_add_test(unit_test
  core/recorder_test.cpp
  core/text_forms_test.cpp
  host/memory_probe_test.cpp
  native/parts_test.cpp
  report/writers_test.cpp)
target_link_libraries(unit_test PRIVATE nlohmann_json::nlohmann_json LibDw::LibDw)

if(TARGET shipscan::torch)
  add_subdirectory(torch)

  # The package test builds this by itself; here it only gives clang-tidy its flags.
  add_library(torch_probe OBJECT EXCLUDE_FROM_ALL programs/consumer/torch_probe.cpp)
  target_link_libraries(torch_probe PRIVATE shipscan::torch)
endif()

if(SHIPSCAN_WITH_CUDA)
  find_path(CUDNN_INCLUDE_DIR cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  if(CUDAToolkit_FOUND AND CUDNN_INCLUDE_DIR AND NCCL_INCLUDE_DIR)
    add_subdirectory(cuda)
  else()
    shipscan_skip("the CUDA tests" "the CUDA toolkit, cuDNN or NCCL")
  endif()
endif()

find_program(PYTEST pytest)
if(TARGET shipscan::runtime)
  add_subdirectory(runtime)
endif()

if(PYTEST AND TARGET demo AND TARGET fashion_mnist)
  cmake_path(GET LibDw_LIBRARY PARENT_PATH library_dir)
  set(link_flags ${LibDw_LIBRARY} ${LibDw_ELF_LIBRARY} ${ZLIB_LIBRARIES} -Wl,-rpath,${library_dir} -pthread -ldl)
  set(compilers g++ clang++)
  set(user_link_flags "")
  if(sanitized)  # Whatever links the library needs the sanitizers' own.
    set(compilers g++)
    set(user_link_flags -fsanitize=address,undefined)
    list(PREPEND link_flags -lasan -lubsan)  # The flag above would also link an object with debug info.
  endif()
  foreach(subject codes debug_info dev_script docs examples layers package payloads static_check)
    add_test(NAME ${subject}_test
             COMMAND ${CMAKE_COMMAND} -E env "SHIPSCAN_BUILD_DIR=${PROJECT_BINARY_DIR}" "SHIPSCAN_LINK_FLAGS=${link_flags}"
                     "SHIPSCAN_COMPILERS=${compilers}" "LDFLAGS=${user_link_flags}"
                     ${PYTEST} -q -p no:cacheprovider "${CMAKE_CURRENT_SOURCE_DIR}/programs/test_${subject}.py")
  endforeach()
  shipscan_tests_start_mpi(docs_test package_test)
  set_tests_properties(package_test PROPERTIES COST 100)  # The long ones start first, so that no core waits.
else()
  shipscan_skip("the tests of whole programs" "pytest or an example")
endif()
