# Values of real libraries. They are built without ASan, which has an allocator of its own and changes Abseil's layout.
find_package(Boost CONFIG QUIET)
find_package(absl CONFIG QUIET)
find_package(Eigen3 CONFIG QUIET)
find_package(Protobuf CONFIG QUIET)
find_package(OpenCV CONFIG QUIET COMPONENTS core)
find_package(cereal CONFIG QUIET)
find_path(ARMADILLO_INCLUDE_DIR armadillo)
find_library(JEMALLOC_LIBRARY jemalloc)
if(NOT (Boost_FOUND AND absl_FOUND AND Eigen3_FOUND AND Protobuf_FOUND AND OpenCV_FOUND AND cereal_FOUND
        AND ARMADILLO_INCLUDE_DIR AND JEMALLOC_LIBRARY))
  shipscan_skip("the tests of libraries' values" "Boost, Abseil, Eigen, protobuf, OpenCV, cereal, Armadillo or jemalloc")
  return()
endif()

shipscan_add_test(arrivals_test
  abseil_test.cpp boost_test.cpp matrices_test.cpp neighbours_test.cpp protobuf_test.cpp trips.cpp unknown_types_test.cpp)
target_compile_options(arrivals_test PRIVATE -O0)
target_compile_definitions(arrivals_test PRIVATE ARMA_DONT_USE_WRAPPER ARMA_DONT_USE_BLAS ARMA_DONT_USE_LAPACK)
target_include_directories(arrivals_test SYSTEM PRIVATE "${ARMADILLO_INCLUDE_DIR}")
target_link_libraries(arrivals_test PRIVATE
  Boost::headers Eigen3::Eigen cereal::cereal opencv_core protobuf::libprotobuf ZLIB::ZLIB
  absl::btree absl::cord absl::flat_hash_map absl::random_random absl::statusor absl::time)

add_library(arrivals_messages STATIC EXCLUDE_FROM_ALL shard.proto)
protobuf_generate(TARGET arrivals_messages)
target_compile_options(arrivals_messages PRIVATE -O0)
target_include_directories(arrivals_messages SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(arrivals_messages PUBLIC protobuf::libprotobuf)
target_link_libraries(arrivals_test PRIVATE arrivals_messages)

add_test(NAME arrivals_under_jemalloc COMMAND arrivals_test --gtest_brief=1)
set_tests_properties(arrivals_under_jemalloc PROPERTIES ENVIRONMENT "LD_PRELOAD=${JEMALLOC_LIBRARY};BLOCKS_TOUCH=1")

# ASan's allocator alone still finds a leak, and memory that is freed in the wrong way or with the wrong size.
execute_process(COMMAND g++ -print-file-name=libasan.so OUTPUT_VARIABLE asan OUTPUT_STRIP_TRAILING_WHITESPACE)
add_test(NAME arrivals_under_asan COMMAND arrivals_test --gtest_brief=1)
set_tests_properties(arrivals_under_asan PROPERTIES ENVIRONMENT "LD_PRELOAD=${asan}")
