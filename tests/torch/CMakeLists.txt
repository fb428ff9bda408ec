find_package(Python REQUIRED COMPONENTS Interpreter)
set(scripted "${CMAKE_CURRENT_BINARY_DIR}/scripted")
add_custom_command(OUTPUT "${scripted}/tagger.pt" "${scripted}/pluggable.pt" "${scripted}/traced.pt"
                   COMMAND Python::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/save_modules.py" "${scripted}"
                   DEPENDS save_modules.py)

shipscan_add_test(torch_test torch_test.cpp torchscript_test.cpp "${scripted}/tagger.pt")
target_link_libraries(torch_test PRIVATE shipscan::torch shipscan_files shipscan_platform)
target_compile_definitions(torch_test PRIVATE "SHIPSCAN_SCRIPTED=\"${scripted}\"")
target_compile_options(torch_test PRIVATE -O0)  # The example covers an optimised build.
# One unit, because each that includes LibTorch takes half a minute to compile.
set_target_properties(torch_test PROPERTIES UNITY_BUILD ON)
