# One libFuzzer target for each reader. They share their code, and each finds its reader by its own name.
add_library(fuzz_readers OBJECT readers.cpp)
shipscan_own_code(fuzz_readers)
target_link_libraries(fuzz_readers PUBLIC shipscan_core shipscan_files ZLIB::ZLIB)

if(NOT SHIPSCAN_BUILD_FUZZERS)  # Then it only gives clang-tidy its flags.
  set_target_properties(fuzz_readers PROPERTIES EXCLUDE_FROM_ALL ON)
  return()
endif()

foreach(reader pickle compressed torch_zip torch_legacy safetensors npy npz shard_index)
  add_executable(fuzz_${reader})
  target_link_libraries(fuzz_${reader} PRIVATE fuzz_readers shipscan_core shipscan_files)
  target_link_options(fuzz_${reader} PRIVATE -fsanitize=fuzzer)
endforeach()

find_package(Python REQUIRED COMPONENTS Interpreter)
add_test(NAME fuzz_briefly
         COMMAND Python::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/run.py" "${CMAKE_CURRENT_BINARY_DIR}")
