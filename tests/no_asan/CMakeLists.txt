# The C++ tests that ASan rules out: a cap on address space, a fork beside a thread, a payload of 4 GiB, and glibc's
# heap, which lies at small addresses in a program that is not position-independent.
add_executable(no_asan_test EXCLUDE_FROM_ALL
  ../native/concurrency_test.cpp
  ../native/deep_structures_test.cpp
  ../native/extents_test.cpp
  ../native/large_payload_test.cpp
  ../native/wild_memory_test.cpp
  small_addresses_test.cpp)
shipscan_own_code(no_asan_test)
target_link_libraries(no_asan_test PRIVATE test_support OpenSSL::SSL)
foreach(target no_asan_test test_support)
  target_compile_options(${target} PRIVATE -O1)
endforeach()

add_test(NAME no_asan_test COMMAND no_asan_test --gtest_brief=1 --gtest_filter=Concurrency.AChildForked*:LargePayloads.*:Extents.*:SmallAddresses.*)
target_link_options(no_asan_test PRIVATE -no-pie)
shipscan_add_test_under_caps(no_asan_test)
