shipscan_add_test(receivers_test receivers_test.cpp)
target_link_libraries(receivers_test PRIVATE shipscan::runtime)
target_include_directories(receivers_test PRIVATE "${PROJECT_SOURCE_DIR}")
target_include_directories(receivers_test SYSTEM PRIVATE "${LibDw_INCLUDE_DIR}")

# Whole programs, which the pytest files start as users would.
add_custom_target(runtime_programs)
function(shipscan_add_runtime_program name)
  add_executable(${name} ${ARGN})
  shipscan_own_code(${name})
  target_link_libraries(${name} PRIVATE shipscan::runtime)
  target_compile_options(${name} PRIVATE -O0)
  add_dependencies(runtime_programs ${name})
endfunction()

shipscan_add_runtime_program(scenarios scenarios.cpp)
target_link_libraries(scenarios PRIVATE MPI::MPI_CXX)
shipscan_add_runtime_program(own_mpi own_mpi.cpp)
target_link_libraries(own_mpi PRIVATE MPI::MPI_CXX)
set(subjects launches faults ranks own_mpi)

if(TARGET data_parallel)
  shipscan_add_runtime_program(training training.cpp)
  target_link_libraries(training PRIVATE shipscan::torch MPI::MPI_CXX)
  add_dependencies(runtime_programs data_parallel)
  list(APPEND subjects training)
endif()

if(SHIPSCAN_WITH_CUDA AND CUDAToolkit_FOUND AND NCCL_LIBRARY)
  shipscan_add_runtime_program(gpu_spans gpu_spans.cpp)
  target_link_libraries(gpu_spans PRIVATE CUDA::cudart MPI::MPI_CXX)
  target_include_directories(gpu_spans PRIVATE "${PROJECT_SOURCE_DIR}")

  # Also preloaded into mpirun and the shell, which have no sanitizer.
  add_library(stand_in_gpus MODULE stand_in/cuda.cpp stand_in/nccl.cpp)
  shipscan_own_code(stand_in_gpus)
  target_include_directories(stand_in_gpus SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} "${NCCL_INCLUDE_DIR}")
  target_compile_options(stand_in_gpus PRIVATE -O0 -fno-sanitize=all)
  target_link_options(stand_in_gpus PRIVATE -fno-sanitize=all)
  add_dependencies(gpu_spans stand_in_gpus)
  list(APPEND subjects gpus gpu_faults)
endif()

# The package test builds these by itself; here they only give clang-tidy their flags.
add_library(launch_probe OBJECT EXCLUDE_FROM_ALL ../programs/consumer/launch_probe.cpp ../programs/courier.cpp)
target_link_libraries(launch_probe PRIVATE shipscan::runtime)

if(NOT PYTEST)
  shipscan_skip("the runtime's tests" "pytest")
  return()
endif()
foreach(subject IN LISTS subjects)
  add_test(NAME runtime_${subject}_test
           COMMAND ${CMAKE_COMMAND} -E env "SHIPSCAN_BUILD_DIR=${PROJECT_BINARY_DIR}"
                   ${PYTEST} -q -rs -p no:cacheprovider "${CMAKE_CURRENT_SOURCE_DIR}/test_${subject}.py")
  shipscan_tests_start_mpi(runtime_${subject}_test)
endforeach()
if(TARGET training)
  set_tests_properties(runtime_training_test PROPERTIES COST 90)
endif()
