# shipscan_check(<target> [TYPES <name>...] [LAMBDAS <file:line>...] [SILENCE <code or path>...])
#
# Runs `shipscan check` on an executable or a shared library whenever it has been linked. An error fails the build, and
# the next build checks again; with none, nothing is printed. It is installed with the package.
function(shipscan_check target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "TYPES;LAMBDAS;SILENCE")
  if(arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "shipscan_check: after the target come TYPES, LAMBDAS or SILENCE, each with values; got: ${ARGN}")
  endif()
  if(NOT TARGET ${target})
    message(FATAL_ERROR "shipscan_check: there is no target named ${target}")
  endif()
  get_target_property(kind ${target} TYPE)
  if(NOT kind MATCHES "^(EXECUTABLE|SHARED_LIBRARY|MODULE_LIBRARY)$")
    message(FATAL_ERROR "shipscan_check: ${target} is a ${kind}; check the executable or shared library that links it")
  endif()
  if(NOT TARGET shipscan::command)
    message(FATAL_ERROR "shipscan_check needs the shipscan command: build shipscan with SHIPSCAN_BUILD_COMMAND on")
  endif()

  # The target need not link shipscan, but it needs the same debug info.
  target_compile_options(${target} PRIVATE "$<TARGET_PROPERTY:shipscan::shipscan,INTERFACE_COMPILE_OPTIONS>")
  list(TRANSFORM arg_TYPES PREPEND --type=)
  list(TRANSFORM arg_LAMBDAS PREPEND --lambda=)
  list(TRANSFORM arg_SILENCE PREPEND --silence=)
  add_custom_command(TARGET ${target} POST_BUILD VERBATIM
    COMMAND shipscan::command check --quiet ${arg_TYPES} ${arg_LAMBDAS} ${arg_SILENCE} "$<TARGET_FILE:${target}>"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
endfunction()
