shipscan_add_part(shipscan_host
  cuda_driver.cpp
  descriptors.cpp
  memory_map.cpp
  memory_probe.cpp
)
target_link_libraries(shipscan_host PUBLIC shipscan_core)
