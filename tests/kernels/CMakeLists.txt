find_package(hwy REQUIRED)

add_executable(kernel_tests
  accuracy_test.cpp
  arguments_test.cpp
  determinism_test.cpp
  exp2_test.cpp
  mask_test.cpp
  schedule_test.cpp)
target_link_libraries(kernel_tests PRIVATE attention_reference catch_main hwy::hwy)
flopgate_warnings(kernel_tests)
add_test(NAME kernel_tests COMMAND kernel_tests)
