# The file readers share their code, and each finds its reader by its own name.
add_library(fuzz_files_code OBJECT files.cpp)
target_link_libraries(fuzz_files_code PUBLIC shipscan_core shipscan_files ZLIB::ZLIB)
add_library(fuzz_report_code OBJECT report.cpp)
target_link_libraries(fuzz_report_code PUBLIC shipscan_core shipscan_report shipscan_report_exchange)
add_library(fuzz_payload_code OBJECT payload.cpp)
target_link_libraries(fuzz_payload_code PUBLIC shipscan::shipscan LibDw::LibDw)
target_include_directories(fuzz_payload_code PRIVATE "${PROJECT_SOURCE_DIR}/lib")

foreach(code fuzz_files_code fuzz_report_code fuzz_payload_code)
  shipscan_own_code(${code})
  set_target_properties(${code} PROPERTIES EXCLUDE_FROM_ALL ON)
endforeach()
if(NOT SHIPSCAN_BUILD_FUZZERS)  # Then they only give clang-tidy its flags.
  return()
endif()

function(shipscan_add_fuzzer name)
  add_executable(fuzz_${name})
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endfunction()

foreach(reader pickle compressed archive torch_zip torch_export torch_package torch_legacy safetensors npy npz shard_index)
  shipscan_add_fuzzer(${reader} fuzz_files_code shipscan_core shipscan_files shipscan_platform)
endforeach()
shipscan_add_fuzzer(report fuzz_report_code shipscan_core shipscan_report shipscan_report_exchange)
shipscan_add_fuzzer(payload fuzz_payload_code)

find_package(Python REQUIRED COMPONENTS Interpreter)
add_test(NAME fuzz_briefly
         COMMAND Python::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/run.py" "${CMAKE_CURRENT_BINARY_DIR}")
