add_executable(shipscan_command
  arguments.cpp
  check.cpp
  diff.cpp
  explain.cpp
  help.cpp
  lessons.cpp
  lint.cpp
  main.cpp
  output.cpp
  policy.cpp
  progress.cpp
  python.cpp
  quantities.cpp
  size.cpp
  target.cpp
)
add_executable(shipscan::command ALIAS shipscan_command)

# `shipscan explain` prints the manual's own text.
file(READ "${PROJECT_SOURCE_DIR}/docs/codes.md" codes_page)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/docs/codes.md")
string(REPLACE "\n## " ")page\",\nR\"page(" codes_page "${codes_page}")
configure_file(codes_page.hpp.in codes_page.hpp @ONLY)
target_include_directories(shipscan_command PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

shipscan_own_code(shipscan_command)
set_target_properties(shipscan_command PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
  OUTPUT_NAME shipscan EXPORT_NAME command RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
target_compile_options(shipscan_command PRIVATE -Wconversion -Wshadow ${SHIPSCAN_PRODUCT_FLAGS})
target_compile_definitions(shipscan_command PRIVATE SHIPSCAN_VERSION="${PROJECT_VERSION}")
target_link_libraries(shipscan_command PRIVATE
  shipscan_platform
  shipscan_core shipscan_report shipscan_report_exchange shipscan_files nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

if(LINUX)
  target_sources(shipscan_command PRIVATE doctor.cpp gpus.cpp)
else()
  target_sources(shipscan_command PRIVATE doctor_elsewhere.cpp)
endif()

if(SHIPSCAN_WITH_NATIVE)
  target_compile_definitions(shipscan_command PRIVATE SHIPSCAN_WITH_NATIVE)
  target_link_libraries(shipscan_command PRIVATE shipscan_static_check shipscan_native shipscan_host Threads::Threads)
elseif(LINUX)
  target_sources(shipscan_command PRIVATE ../lib/host/cgroup.cpp)
  target_compile_definitions(shipscan_command PRIVATE
    SHIPSCAN_WHY_NOT_NATIVE="this shipscan was built without libdw, and so cannot check C++: install its wheel, or build it again with libdw-dev or elfutils-devel")
else()
  target_compile_definitions(shipscan_command PRIVATE SHIPSCAN_WHY_NOT_NATIVE="checking C++ needs Linux")
endif()

if(SKBUILD)
  if(SHIPSCAN_WITH_NATIVE)  # Not zlib's folder, which goes with pip's build environment.
    cmake_path(GET LibDw_LIBRARY PARENT_PATH libdw_folder)
    set_target_properties(shipscan_command PROPERTIES INSTALL_RPATH "${libdw_folder}")
  endif()
  install(TARGETS shipscan_command RUNTIME DESTINATION shipscan/_bin)  # `python -m shipscan` starts it.
else()
  # The installed command finds libdw and zlib where the build did, as in a conda environment.
  set_target_properties(shipscan_command PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS shipscan_command EXPORT shipscan-targets)
endif()
