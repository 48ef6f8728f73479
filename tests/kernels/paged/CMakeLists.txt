add_executable(paged_tests
  branching_test.cpp
  cache_model_test.cpp
  cache_test.cpp
  cpu_store.cpp
  decode_test.cpp
  formats_test.cpp
  prefix_index_test.cpp
  serving_test.cpp
  store_test.cpp)
# Catch's headers are most of the time to compile.
set_target_properties(paged_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(paged_tests PRIVATE -O0)
target_link_libraries(paged_tests PRIVATE attention attention_reference catch_main hwy::hwy)
flopgate_warnings(paged_tests)
add_test(NAME paged_tests COMMAND paged_tests)

# Listed here too, so that the linter reads it.
add_library(attention_example OBJECT EXCLUDE_FROM_ALL
  ${flopgate_kernels_SOURCE_DIR}/example/example.cpp)
target_link_libraries(attention_example PRIVATE attention)
flopgate_warnings(attention_example)

add_test(NAME attention_package COMMAND ${CMAKE_COMMAND}
  -DBUILT=${flopgate_kernels_BINARY_DIR} -DEXAMPLE=${flopgate_kernels_SOURCE_DIR}/example
  -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/package -DGENERATOR=${CMAKE_GENERATOR}
  -DCOMPILER=${CMAKE_CXX_COMPILER} -DFLAGS=${CMAKE_CXX_FLAGS} -DHIGHWAY=${hwy_DIR}
  -P ${CMAKE_CURRENT_SOURCE_DIR}/package_test.cmake)
set_tests_properties(paged_tests attention_package PROPERTIES TIMEOUT 300)
