add_subdirectory(contract)

find_package(hwy REQUIRED)

add_library(kernel_emulation OBJECT emulation.cpp)
target_compile_options(kernel_emulation PRIVATE -O1 -ffp-contract=off)
target_include_directories(kernel_emulation PRIVATE ..)
target_link_libraries(kernel_emulation PRIVATE attention hwy::hwy)
flopgate_warnings(kernel_emulation)

add_executable(kernel_tests
  arguments_test.cpp
  cpu_backends.cpp
  exp2_test.cpp
  half_test.cpp
  lists_test.cpp
  rows_test.cpp
  schedule_test.cpp
  spot_check_test.cpp)
set_target_properties(kernel_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(kernel_tests PRIVATE -O0)
target_link_libraries(kernel_tests PRIVATE
  attention attention_cases kernel_contract kernel_emulation hwy::hwy)
flopgate_warnings(kernel_tests)
add_test(NAME kernel_tests COMMAND kernel_tests)
set_tests_properties(kernel_tests PROPERTIES TIMEOUT 600)

add_subdirectory(paged)
