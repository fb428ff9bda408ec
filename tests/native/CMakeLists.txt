foreach(library described bare)
  add_library(${library}_library SHARED fixtures/library.cpp)
  shipscan_own_code(${library}_library)
  target_include_directories(${library}_library PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_compile_definitions(${library}_library PRIVATE LIBRARY=${library})
endforeach()
target_compile_options(described_library PRIVATE "${SHIPSCAN_DEBUG_FLAGS}")
target_compile_options(bare_library PRIVATE -g0)

# The ways in which the walker's tests are built. The flags go to both the compiler and the linker.
set(fold -ffunction-sections -fuse-ld=lld -Wl,--icf=all -Wl,--gc-sections)
set(flags_O0_dwarf4 -O0 -gdwarf-4)
set(flags_O0_dwarf5 -O0 -gdwarf-5)
set(flags_O2_dwarf4 -O2 -gdwarf-4)
set(flags_O2_dwarf5 -O2 -gdwarf-5)
set(flags_lto -O2 -flto=auto)
set(flags_icf -O2 -gdwarf-4 ${fold})
set(flags_lto_icf -O2 -flto ${fold})

set(builds ${SHIPSCAN_TEST_BUILDS})
if(NOT builds AND sanitized)
  set(builds O0_dwarf5)
elseif(NOT builds)
  set(builds O2_dwarf5)
endif()
foreach(build IN LISTS builds)
  if(NOT DEFINED flags_${build})
    message(FATAL_ERROR "SHIPSCAN_TEST_BUILDS names an unknown build: ${build}")
  endif()
  set(name walker_${build})
  shipscan_add_test(${name}
    classes_test.cpp
    closures_test.cpp
    concurrency_test.cpp
    containers_test.cpp
    declarations_test.cpp
    deep_structures_test.cpp
    dynamic_types_test.cpp
    handles_test.cpp
    hidden_addresses_test.cpp
    pointers_test.cpp
    sizes_test.cpp
    smart_pointers_test.cpp
    wild_memory_test.cpp
    fixtures/twin_first.cpp
    fixtures/twin_second.cpp)
  # The other builds still pack and unpack whatever their tests inspect.
  if(build MATCHES "dwarf5|lto_icf")
    target_sources(${name} PRIVATE
      extents_test.cpp family_codecs_test.cpp pack_graphs_test.cpp pack_refusals_test.cpp pack_values_test.cpp sweeps_test.cpp)
  endif()
  target_link_libraries(${name} PRIVATE described_library bare_library OpenSSL::SSL)
  set(compile_flags ${flags_${build}})
  list(FILTER compile_flags EXCLUDE REGEX "^-Wl,|^-fuse-ld")
  target_compile_options(${name} PRIVATE ${compile_flags})
  target_link_options(${name} PRIVATE ${flags_${build}})
  if(build MATCHES "lto|icf")
    target_compile_definitions(${name} PRIVATE SHIPSCAN_LINKER_ERASES)
  endif()
  if(NOT SHIPSCAN_TEST_BUILDS AND NOT sanitized)
    shipscan_add_test_under_caps(${name})
  endif()
  if(sanitized)
    target_compile_definitions(${name} PRIVATE SHIPSCAN_SANITIZED)
  endif()
endforeach()
