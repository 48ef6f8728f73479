find_package(benchmark REQUIRED)

# What the tests and the benchmarks hold the kernels against.
file(GLOB reference_sources CONFIGURE_DEPENDS reference/*.cpp)
add_library(attention_reference STATIC ${reference_sources})
set_target_properties(attention_reference PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(attention_reference PUBLIC attention_core)
# Unoptimised, it would take most of a debug build's test time.
target_compile_options(attention_reference PRIVATE -O3 -ffp-contract=off)

add_library(attention_cases STATIC bench/all_cases.cpp bench/case.cpp)
set_target_properties(attention_cases PROPERTIES UNITY_BUILD ON)
target_link_libraries(attention_cases PUBLIC attention_reference)

set(plain_sources bench/attention_bench.cpp bench/registry.cpp bench/workloads.cpp
  paged/cache_bench.cpp)
add_executable(attention_bench ${plain_sources} bench/allocations.cpp bench/ceilings.cpp)
target_link_libraries(attention_bench PRIVATE
  attention attention_cases benchmark::benchmark hwy::hwy OpenMP::OpenMP_CXX)
set_target_properties(attention_bench PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${plain_sources} PROPERTIES UNITY_GROUP plain)
