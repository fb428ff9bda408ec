# Built apart from the target that users link, so that it does not get their debug flags: the adapter needs no debug
# info of its own, and every program's first inspection would have to index it.
add_library(shipscan_torch_objects OBJECT
  adapter.cpp
  reader.cpp
  tensors.cpp
  torchscript/decoder.cpp
  torchscript/encoder.cpp
  torchscript/holders.cpp
  torchscript/linker.cpp
  torchscript/printer.cpp
  torchscript/values.cpp
  writer.cpp)
shipscan_own_code(shipscan_torch_objects)
set_target_properties(shipscan_torch_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(shipscan_torch_objects PRIVATE shipscan_native torch)

add_library(shipscan_torch $<TARGET_OBJECTS:shipscan_torch_objects>)
add_library(shipscan::torch ALIAS shipscan_torch)
set_target_properties(shipscan_torch PROPERTIES EXPORT_NAME torch LINKER_LANGUAGE CXX)
target_include_directories(shipscan_torch INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
target_link_libraries(shipscan_torch PUBLIC shipscan torch)
set_target_properties(shipscan_torch_objects PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
