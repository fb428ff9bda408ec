add_subdirectory(core)
add_subdirectory(platform)
add_subdirectory(report)
add_subdirectory(files)
if(NOT SHIPSCAN_WITH_NATIVE)
  return()
endif()
add_subdirectory(host)
add_subdirectory(native)
add_subdirectory(native/static_check)
add_subdirectory(archives)

add_library(shipscan $<TARGET_OBJECTS:shipscan_core> $<TARGET_OBJECTS:shipscan_report>
                     $<TARGET_OBJECTS:shipscan_host> $<TARGET_OBJECTS:shipscan_native>
                     $<TARGET_OBJECTS:shipscan_archives>)
add_library(shipscan::shipscan ALIAS shipscan)
set_target_properties(shipscan PROPERTIES LINKER_LANGUAGE CXX POSITION_INDEPENDENT_CODE ON)
target_include_directories(shipscan INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/core/include>"
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/native/include>"
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/archives/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_compile_features(shipscan INTERFACE cxx_std_20)
target_compile_options(shipscan INTERFACE "${SHIPSCAN_DEBUG_FLAGS}")
target_compile_definitions(shipscan INTERFACE SHIPSCAN_LINKED_LIBRARIES)  # See docs/cpp-libraries.md.
target_link_options(shipscan INTERFACE LINKER:--build-id)  # Without one, pack() tells builds apart by reading the file.
target_link_libraries(shipscan PRIVATE LibDw::LibDw ZLIB::ZLIB Threads::Threads ${CMAKE_DL_LIBS})

if(Torch_FOUND AND SHIPSCAN_WITH_TORCH)
  add_subdirectory(torch)
endif()
