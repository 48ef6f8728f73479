find_package(Catch2 REQUIRED)

# catch_main gives a test program its entry point and support/catch.hpp.
if(Catch2_VERSION VERSION_LESS 3)
  add_library(catch_main STATIC support/catch_main.cpp)
  target_compile_options(catch_main PRIVATE -O0)
  target_compile_definitions(catch_main PUBLIC CATCH_CONFIG_ENABLE_BENCHMARKING)
  target_link_libraries(catch_main PUBLIC Catch2::Catch2)
  target_include_directories(catch_main PUBLIC .)
else()
  add_library(catch_main INTERFACE)
  target_link_libraries(catch_main INTERFACE Catch2::Catch2WithMain)
  target_include_directories(catch_main INTERFACE .)
endif()

include(Catch)

set(FLOPGATE_TEST_FILES "." CACHE STRING "Compile only the gate's tests whose path matches this")

# A test program of the gate, with one CTest test for each of its cases.
function(gate_tests name)
  set(sources ${ARGN})
  list(FILTER sources INCLUDE REGEX "${FLOPGATE_TEST_FILES}|support/")
  if(NOT sources)
    list(GET ARGN 0 sources)
  endif()
  add_executable(${name} ${sources})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE catch_main JsonCpp::JsonCpp)
  flopgate_warnings(${name})
  catch_discover_tests(${name} TEST_PREFIX "${name}: "
    PROPERTIES TIMEOUT 600 SKIP_REGULAR_EXPRESSION "TEST SKIPPED")
endfunction()

if(FLOPGATE_BUILD_KERNELS)
  add_subdirectory(kernels)
endif()
if(FLOPGATE_BUILD_GATE)
  find_package(jsoncpp REQUIRED)
  add_subdirectory(gate)
  add_subdirectory(scenarios)
endif()
