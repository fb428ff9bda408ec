# Built apart from the target that users link, so that it does not get their debug flags.
add_library(shipscan_runtime_objects OBJECT
  calls.cpp
  environment.cpp
  gate.cpp
  gpu_list.cpp
  group.cpp
  host_mean.cpp
  job.cpp
  local/channel.cpp
  local/driver.cpp
  local/gpu_probe.cpp
  local/launcher.cpp
  local/memfd_message.cpp
  local/spawn.cpp
  local/supervisor.cpp
  means.cpp
  mpi_lifetime.cpp
  receivers.cpp
  runtime.cpp
  watch.cpp
  worker.cpp
  world.cpp)
shipscan_own_code(shipscan_runtime_objects)
set_target_properties(shipscan_runtime_objects PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(shipscan_runtime_objects PRIVATE -Wconversion -Wshadow ${SHIPSCAN_PRODUCT_FLAGS})
target_compile_definitions(shipscan_runtime_objects PRIVATE "SHIPSCAN_MPIEXEC=\"${MPIEXEC_EXECUTABLE}\"")
target_include_directories(shipscan_runtime_objects PUBLIC include "${PROJECT_SOURCE_DIR}")
target_link_libraries(shipscan_runtime_objects PUBLIC shipscan_native MPI::MPI_CXX)

# Always static: a program that uses no tensor must not get the object that needs LibTorch.
add_library(shipscan_runtime STATIC $<TARGET_OBJECTS:shipscan_runtime_objects>)
add_library(shipscan::runtime ALIAS shipscan_runtime)
set_target_properties(shipscan_runtime PROPERTIES EXPORT_NAME runtime LINKER_LANGUAGE CXX)
target_include_directories(shipscan_runtime INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
# By path, here and below: the runtime works only with the libraries that it was compiled against, and its users need
# none of their headers.
target_link_libraries(shipscan_runtime PUBLIC shipscan PRIVATE ${MPI_CXX_LIBRARIES})

if(SHIPSCAN_WITH_CUDA AND CUDAToolkit_FOUND AND NCCL_INCLUDE_DIR AND NCCL_LIBRARY)
  target_sources(shipscan_runtime_objects PRIVATE gpu.cpp)
  target_include_directories(shipscan_runtime_objects SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} "${NCCL_INCLUDE_DIR}")
  target_link_libraries(shipscan_runtime PRIVATE "${NCCL_LIBRARY}" "${CUDA_cudart_LIBRARY}")

  add_library(shipscan_runtime_without_gpus OBJECT EXCLUDE_FROM_ALL no_gpu.cpp)  # Only gives clang-tidy its flags.
  target_link_libraries(shipscan_runtime_without_gpus PRIVATE shipscan_runtime_objects)
  shipscan_own_code(shipscan_runtime_without_gpus)
else()
  target_sources(shipscan_runtime_objects PRIVATE no_gpu.cpp)
  if(SHIPSCAN_WITH_CUDA)
    shipscan_skip("the runtime's GPU path" "the CUDA toolkit or NCCL")
  endif()
endif()

if(TARGET shipscan::torch)
  add_library(shipscan_runtime_tensors OBJECT gradients.cpp tensors.cpp)
  shipscan_own_code(shipscan_runtime_tensors)
  set_target_properties(shipscan_runtime_tensors PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON)
  target_link_libraries(shipscan_runtime_tensors PRIVATE shipscan_runtime_objects torch)
  target_sources(shipscan_runtime PRIVATE $<TARGET_OBJECTS:shipscan_runtime_tensors>)
endif()
