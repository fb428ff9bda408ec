# It needs neither cereal nor Boost: only its headers include them, in the programs that use them.
shipscan_add_part(shipscan_archives members.cpp raw_values.cpp trace.cpp)
target_include_directories(shipscan_archives PUBLIC include)
target_link_libraries(shipscan_archives PUBLIC shipscan_native)
set_target_properties(shipscan_archives PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
