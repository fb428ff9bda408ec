shipscan_add_part(shipscan_files
  breakdown.cpp
  decoder.cpp
  decompressed.cpp
  file_tree.cpp
  folder.cpp
  formats.cpp
  inflater.cpp
  libarchive/functions.cpp
  libarchive/reader.cpp
  members.cpp
  names.cpp
  npy.cpp
  npz.cpp
  offset_map.cpp
  pickle/classes.cpp
  pickle/graph.cpp
  pickle/machine.cpp
  pickle/machine_stack.cpp
  pickle/numpy.cpp
  pickle/operands.cpp
  pickle/storages.cpp
  pickle/torch.cpp
  pickle/walker.cpp
  pickle_file.cpp
  read_path.cpp
  refusals.cpp
  safetensors.cpp
  shard_index.cpp
  source.cpp
  stream.cpp
  tar.cpp
  torch_export.cpp
  torch_legacy.cpp
  torch_package.cpp
  torch_zip.cpp
  zip.cpp
  zip_folder.cpp
)
target_link_libraries(shipscan_files PUBLIC shipscan_core PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
if(SHIPSCAN_LINK_LIBARCHIVE)
  set_source_files_properties(libarchive/functions.cpp PROPERTIES COMPILE_DEFINITIONS SHIPSCAN_LINKED_LIBARCHIVE)
  target_link_libraries(shipscan_files PRIVATE shipscan_libarchive)
endif()

# Most of the time to compile each small file goes on the same standard headers. Only the command needs this part.
set_target_properties(shipscan_files PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 EXCLUDE_FROM_ALL ON)
set_source_files_properties(libarchive/functions.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # It has flags of its own.
