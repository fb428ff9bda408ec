shipscan_add_part(shipscan_host
  address_test.cpp
  cgroup.cpp
  cuda_driver.cpp
  descriptors.cpp
  heap.cpp
  huge_page.cpp
  memory_map.cpp
  memory_probe.cpp
  stack.cpp
)
target_link_libraries(shipscan_host PUBLIC shipscan_core)
set_target_properties(shipscan_host PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
