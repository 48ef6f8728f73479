# The benchmark of the gate's own timing. `./dev accuracy` builds and runs it.
if(NOT FLOPGATE_BUILD_TESTS)
  return()
endif()
find_package(benchmark REQUIRED)
find_package(CLI11 REQUIRED)
find_package(jsoncpp REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_executable(timing_hog hog.cpp)

# The driver has the gate compile this file; the target is here for the compiler's and linter's checks.
add_library(timing_workloads OBJECT workloads.cpp)
target_compile_definitions(timing_workloads PRIVATE WORK=100 PADDING=1 GUARDS=1)
target_link_libraries(timing_workloads PRIVATE benchmark::benchmark OpenMP::OpenMP_CXX)

add_executable(timing_accuracy accuracy.cpp resampling.cpp sequential_method.cpp)
set_target_properties(timing_accuracy PROPERTIES UNITY_BUILD ON)
target_compile_options(timing_accuracy PRIVATE -O0)
target_compile_definitions(timing_accuracy PRIVATE
  FLOPGATE="$<TARGET_FILE:flopgate>" HOG="$<TARGET_FILE:timing_hog>"
  WORKLOADS="${CMAKE_CURRENT_SOURCE_DIR}/workloads.cpp")
target_include_directories(timing_accuracy PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(timing_accuracy PRIVATE gate_harness CLI11::CLI11 JsonCpp::JsonCpp)
add_dependencies(timing_accuracy flopgate timing_hog timing_workloads)

foreach(target timing_hog timing_workloads timing_accuracy)
  flopgate_warnings(${target})
endforeach()
