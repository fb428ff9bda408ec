if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")  # Its reports need the symbols.
  set(symbols NOSTRIP)
endif()
nanobind_add_module(_walker NB_STATIC NOMINSIZE NB_SUPPRESS_WARNINGS ${symbols}
  src/builtins.cpp
  src/chains.cpp
  src/forms.cpp
  src/labels.cpp
  src/module.cpp
  src/namer.cpp
  src/opcodes.cpp
  src/ordered_dicts.cpp
  src/problems.cpp
  src/result.cpp
  src/sweep.cpp
  src/sweep_values.cpp
  src/trails.cpp
  src/walker.cpp)
shipscan_own_code(_walker)
target_compile_options(_walker PRIVATE ${SHIPSCAN_PRODUCT_FLAGS})
set_target_properties(_walker PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# In one unit with the rest, its loops would lose their inlining to the compiler's limit on growth.
set_source_files_properties(src/sweep_values.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(_walker PRIVATE SHIPSCAN_VERSION="${PROJECT_VERSION}")
target_link_libraries(_walker PRIVATE shipscan_core shipscan_report)

if(SKBUILD)
  install(TARGETS _walker LIBRARY DESTINATION shipscan)
  if(CMAKE_MODULE_LINKER_FLAGS MATCHES "-static-libstdc")  # Then it needs nothing from where conda's compiler points it.
    install(CODE [[file(RPATH_REMOVE FILE "${CMAKE_INSTALL_PREFIX}/shipscan/$<TARGET_FILE_NAME:_walker>")]])
  endif()
  return()
endif()

# In a checkout, the package is importable from this build folder, with links to the sources.
set_target_properties(_walker PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/shipscan")
file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/shipscan")
file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" shipscan/*)
list(FILTER sources EXCLUDE REGEX "__pycache__")
file(CREATE_LINK "${PROJECT_BINARY_DIR}/bin" "${CMAKE_CURRENT_BINARY_DIR}/shipscan/_bin" SYMBOLIC)
foreach(source ${sources})
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/${source}" "${CMAKE_CURRENT_BINARY_DIR}/${source}" SYMBOLIC)
endforeach()
