# Only `./dev bench` builds these.
find_package(benchmark REQUIRED)
find_package(cereal CONFIG REQUIRED)
find_package(Boost CONFIG REQUIRED COMPONENTS serialization)

add_executable(bench_serializers EXCLUDE_FROM_ALL serializers.cpp)
target_link_libraries(bench_serializers PRIVATE shipscan::shipscan benchmark::benchmark cereal::cereal Boost::serialization)

add_executable(bench_training EXCLUDE_FROM_ALL training.cpp)
target_include_directories(bench_training PRIVATE "${PROJECT_SOURCE_DIR}/examples")
target_link_libraries(bench_training PRIVATE shipscan::runtime shipscan::torch MPI::MPI_CXX ZLIB::ZLIB)

add_executable(bench_ddp EXCLUDE_FROM_ALL ddp.cpp)
target_link_libraries(bench_ddp PRIVATE shipscan::runtime shipscan::torch)

foreach(target bench_serializers bench_training bench_ddp)
  shipscan_own_code(${target})
endforeach()
