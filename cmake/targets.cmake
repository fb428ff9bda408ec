# How the project's own code is compiled, and what its users' code must be compiled with.

# A full description of every type in use, even of classes whose virtual table lives in another library.
set(SHIPSCAN_DEBUG_FLAGS
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-g;-femit-class-debug-always>"
  "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-g;-fstandalone-debug>"
  "$<$<COMPILE_LANG_AND_ID:CUDA,Clang>:-g;-fstandalone-debug>"
  "$<$<AND:$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>,$<NOT:$<CXX_COMPILER_ID:Clang>>>:-Xcompiler=-g$<COMMA>-femit-class-debug-always>"
  "$<$<AND:$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>,$<CXX_COMPILER_ID:Clang>>:-Xcompiler=-g$<COMMA>-fstandalone-debug>")

set(SHIPSCAN_PRODUCT_FLAGS "" CACHE STRING "More flags for the library, the command and the extension, but not the tests")

function(shipscan_own_code target)
  target_compile_features(${target} PRIVATE cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;$<$<BOOL:${SHIPSCAN_STRICT}>:-Werror>>")
endfunction()

# One folder of lib/, as objects. Its public headers are in include/; the others are named from lib/ down.
function(shipscan_add_part name)
  add_library(${name} OBJECT ${ARGN})
  shipscan_own_code(${name})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${name} PRIVATE -Wconversion -Wshadow -Werror=switch $<$<PLATFORM_ID:Linux>:-fno-semantic-interposition>
    ${SHIPSCAN_PRODUCT_FLAGS})
  target_include_directories(${name} PUBLIC "${PROJECT_SOURCE_DIR}/lib")
  if(SHIPSCAN_BUILD_FUZZERS)
    target_compile_options(${name} PRIVATE -fsanitize=fuzzer-no-link)
  endif()
endfunction()
