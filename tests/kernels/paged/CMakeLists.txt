add_executable(paged_tests
  cache_model_test.cpp
  cache_test.cpp
  cpu_store.cpp
  decode_test.cpp
  prefix_index_test.cpp
  store_test.cpp)
# Catch's headers are most of the time to compile.
set_target_properties(paged_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(paged_tests PRIVATE -O0)
target_link_libraries(paged_tests PRIVATE attention attention_reference catch_main hwy::hwy)
flopgate_warnings(paged_tests)
add_test(NAME paged_tests COMMAND paged_tests)
