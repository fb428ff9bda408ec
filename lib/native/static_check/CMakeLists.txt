# Only the command links this.
shipscan_add_part(shipscan_static_check EXCLUDE_FROM_ALL
  check_program.cpp
  class_numbers.cpp
  declared.cpp
  derived_classes.cpp
  member_findings.cpp
  places.cpp
  reach.cpp
  roots.cpp
  type_catalog.cpp
  type_walker.cpp
  way_search.cpp
)
target_link_libraries(shipscan_static_check PUBLIC shipscan_native)
set_target_properties(shipscan_static_check PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
