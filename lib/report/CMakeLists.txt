shipscan_add_part(shipscan_report
  json.cpp
  text.cpp
)
target_link_libraries(shipscan_report PUBLIC shipscan_core PRIVATE nlohmann_json::nlohmann_json)
