add_subdirectory(contract)

if(FLOPGATE_KERNELS_CPU)
  find_package(hwy REQUIRED)

  add_executable(kernel_tests half_test.cpp)
  target_link_libraries(kernel_tests PRIVATE attention attention_reference catch_main hwy::hwy)
  flopgate_warnings(kernel_tests)
  add_test(NAME kernel_tests COMMAND kernel_tests)

  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/paged/CMakeLists.txt)
    add_subdirectory(paged)
  endif()
endif()

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/cuda/CMakeLists.txt)
  add_subdirectory(cuda)
endif()
