# What every implementation of the kernels promises. A test program links this and defines the two
# functions of backend.hpp.
add_library(kernel_contract OBJECT
  accuracy_test.cpp
  checks.cpp
  determinism_test.cpp
  gradient_test.cpp
  mask_test.cpp
  modifiers_test.cpp
  packing_test.cpp
  paged_test.cpp)
set_target_properties(kernel_contract PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(kernel_contract PRIVATE -O0)

find_package(Threads REQUIRED)
target_link_libraries(kernel_contract PUBLIC attention_reference catch_main Threads::Threads)
flopgate_warnings(kernel_contract)
