shipscan_add_part(shipscan_files
  breakdown.cpp
  formats.cpp
  inflater.cpp
  names.cpp
  read_path.cpp
  refusals.cpp
  safetensors.cpp
  source.cpp
  stream.cpp
)
target_link_libraries(shipscan_files PUBLIC shipscan_core PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
