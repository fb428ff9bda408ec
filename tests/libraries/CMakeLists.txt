# Objects of libraries that nobody here wrote.
find_package(Boost CONFIG QUIET)
find_package(absl CONFIG QUIET)
find_package(Eigen3 CONFIG QUIET)
find_package(CURL QUIET)
find_package(SQLite3 QUIET)
if(NOT (Boost_FOUND AND absl_FOUND AND Eigen3_FOUND AND CURL_FOUND AND SQLite3_FOUND))
  shipscan_skip("the tests of other libraries' objects" "Boost, Abseil, Eigen, libcurl or SQLite")
  return()
endif()

shipscan_add_test(libraries_test values_test.cpp)
target_compile_options(libraries_test PRIVATE -O0)
target_compile_definitions(libraries_test PRIVATE NDEBUG_SANITIZER)  # Keeps Abseil's layout that of its library.
target_link_libraries(libraries_test PRIVATE
  Boost::headers Eigen3::Eigen nlohmann_json::nlohmann_json absl::flat_hash_map)
if(SHIPSCAN_TEST_BUILDS)
  return()  # Only values are rebuilt, so only they need the sanitizers.
endif()

target_sources(libraries_test PRIVATE clients_test.cpp)
target_link_libraries(libraries_test PRIVATE CURL::libcurl ${SQLite3_LIBRARIES} OpenSSL::SSL)
target_include_directories(libraries_test SYSTEM PRIVATE ${SQLite3_INCLUDE_DIRS})

find_path(THRUST_INCLUDE_DIR thrust/device_vector.h HINTS ${CUDAToolkit_INCLUDE_DIRS} PATH_SUFFIXES cccl)
if(THRUST_INCLUDE_DIR)
  target_sources(libraries_test PRIVATE thrust_test.cpp)
  target_link_libraries(libraries_test PRIVATE CUDA::cudart)
  target_include_directories(libraries_test SYSTEM PRIVATE "${THRUST_INCLUDE_DIR}" ${CUDAToolkit_INCLUDE_DIRS})
else()
  shipscan_skip("the test of Thrust's vectors" "Thrust")
endif()
