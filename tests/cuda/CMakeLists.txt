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

shipscan_add_test(nvcc_test nvcc_test.cu)
