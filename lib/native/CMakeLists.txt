shipscan_add_part(shipscan_native
  abi/allocation.cpp
  abi/checksum.cpp
  abi/itanium.cpp
  abi/libstdcxx.cpp
  abi/libstdcxx_build.cpp
  abi/node_hashes.cpp
  abi/node_order.cpp
  declare.cpp
  dwarf/die.cpp
  dwarf/dynamic_type.cpp
  dwarf/elf_file.cpp
  dwarf/index.cpp
  dwarf/layout.cpp
  dwarf/lifetime.cpp
  dwarf/module.cpp
  dwarf/nvcc_lambdas.cpp
  dwarf/program.cpp
  dwarf/source_origin.cpp
  dwarf/storage.cpp
  dwarf/symbols.cpp
  dwarf/type_names.cpp
  dwarf/type_search.cpp
  dwarf/type_text.cpp
  inspect.cpp
  pack/checked_payload.cpp
  pack/collections.cpp
  pack/flat_writer.cpp
  pack/globals.cpp
  pack/links.cpp
  pack/pack.cpp
  pack/read_values.cpp
  pack/reader.cpp
  pack/sink.cpp
  pack/steps.cpp
  pack/teardown.cpp
  pack/unpacked_graph.cpp
  pack/write_values.cpp
  pack/writer.cpp
  plan/address_slots.cpp
  plan/constructed_values.cpp
  plan/descriptor_names.cpp
  plan/handle_table.cpp
  plan/key_order.cpp
  plan/known_types.cpp
  plan/library_plans.cpp
  plan/library_state.cpp
  plan/library_support.cpp
  plan/mpi_handles.cpp
  plan/name_words.cpp
  plan/nvcc_plans.cpp
  plan/nvcc_wrapper_codec.cpp
  plan/parts.cpp
  plan/planner.cpp
  plan/record_plans.cpp
  plan/refusals.cpp
  plan/standard_containers.cpp
  plan/standard_holders.cpp
  plan/standard_plans.cpp
  plan/type_plans.cpp
  walk/address_scan.cpp
  walk/claims.cpp
  walk/collection_contents.cpp
  walk/collection_walker.cpp
  walk/container_walker.cpp
  walk/coverage.cpp
  walk/descriptor_check.cpp
  walk/edge_pointers.cpp
  walk/elements.cpp
  walk/hidden_arrays.cpp
  walk/inspection.cpp
  walk/manifest.cpp
  walk/manifest_builder.cpp
  walk/plain_bytes.cpp
  walk/pointer_ledger.cpp
  walk/pointer_walker.cpp
  walk/problems.cpp
  walk/regions.cpp
  walk/shared_walker.cpp
  walk/sweep.cpp
  walk/task_stack.cpp
  walk/walker.cpp
)
# One unit for each folder: the files are short, and the standard headers that they share are not.
get_target_property(sources shipscan_native SOURCES)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP "native_${folder}")
endforeach()
set_target_properties(shipscan_native PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_include_directories(shipscan_native PUBLIC include)
target_link_libraries(shipscan_native PUBLIC shipscan_host LibDw::LibDw PRIVATE ZLIB::ZLIB)

find_path(XXHASH_INCLUDE_DIR xxhash.h)
if(XXHASH_INCLUDE_DIR)
  target_include_directories(shipscan_native SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")
  target_compile_definitions(shipscan_native PRIVATE SHIPSCAN_WITH_XXHASH)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    target_sources(shipscan_native PRIVATE abi/checksum_avx2.cpp)
    set_source_files_properties(abi/checksum_avx2.cpp PROPERTIES COMPILE_OPTIONS -mavx2 SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
else()
  shipscan_skip("the fast checksum" "xxHash")
endif()
