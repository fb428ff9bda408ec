enable_language(CUDA)

shipscan_add_test(cuda_test handles_test.cpp driver_test.cpp)
target_include_directories(cuda_test SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${CUDNN_INCLUDE_DIR} ${NCCL_INCLUDE_DIR})

add_library(stand_in_driver MODULE stand_in_driver.cpp)
shipscan_own_code(stand_in_driver)
set_target_properties(stand_in_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.stand-in)
target_include_directories(stand_in_driver SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
add_dependencies(cuda_test stand_in_driver)

find_library(CUDA_STUB cuda PATHS ${CUDAToolkit_LIBRARY_DIR} ${CUDAToolkit_TARGET_DIR}/lib PATH_SUFFIXES stubs
             NO_DEFAULT_PATH REQUIRED)
target_compile_definitions(cuda_test PRIVATE CUDA_STUB="${CUDA_STUB}" STAND_IN_DRIVER="$<TARGET_FILE:stand_in_driver>")

if(sanitized)  # The other builds optimise.
  set(CMAKE_CUDA_FLAGS_RELEASE -O0)
endif()
shipscan_add_test(nvcc_test nvcc_test.cu extended_lambdas_test.cu)
target_compile_options(nvcc_test PRIVATE --extended-lambda)

if(TARGET shipscan_command)
  add_test(NAME nvcc_static_check COMMAND shipscan_command check $<TARGET_FILE:nvcc_test>)
  set_tests_properties(nvcc_static_check PROPERTIES PASS_REGULAR_EXPRESSION "path: task\\.inner\\.stream ")
endif()
