shipscan_add_part(shipscan_core
  codes.cpp
  contributors.cpp
  finding_log.cpp
  left_out.cpp
  own_files.cpp
  path.cpp
  place.cpp
  recorder.cpp
  report.cpp
  size_tree.cpp
  size_tree_finish.cpp
  unicode.cpp
  units.cpp
)
target_include_directories(shipscan_core PUBLIC include)
set_target_properties(shipscan_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
