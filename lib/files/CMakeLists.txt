shipscan_add_part(shipscan_files
  breakdown.cpp
  folder.cpp
  formats.cpp
  inflater.cpp
  names.cpp
  npy.cpp
  npz.cpp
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
  torch_legacy.cpp
  torch_zip.cpp
  zip.cpp
)
target_link_libraries(shipscan_files PUBLIC shipscan_core PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)

# Most of the time to compile each small file goes on the same standard headers. Only the command needs this part.
set_target_properties(shipscan_files PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 EXCLUDE_FROM_ALL ON)
