cmake_minimum_required(VERSION 3.22)
project(flopgate_kernels VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(benchmark REQUIRED)

# What needs no particular processor.
file(GLOB core_sources CONFIGURE_DEPENDS core/*.cpp)
add_library(attention_core STATIC ${core_sources})
target_compile_features(attention_core PUBLIC cxx_std_20)
target_include_directories(attention_core PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)

# What the tests and the benchmarks hold the kernels against.
file(GLOB reference_sources CONFIGURE_DEPENDS reference/*.cpp)
add_library(attention_reference STATIC ${reference_sources})
set_target_properties(attention_reference PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(attention_reference PUBLIC attention_core)
# Unoptimised, it would take most of a debug build's test time.
target_compile_options(attention_reference PRIVATE -O3 -ffp-contract=off)

add_library(attention_cases STATIC bench/case.cpp)
target_link_libraries(attention_cases PUBLIC attention_reference)

find_package(hwy REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

file(GLOB cpu_sources CONFIGURE_DEPENDS src/*.cpp)
add_library(attention STATIC ${cpu_sources})
add_library(flopgate::attention ALIAS attention)
target_include_directories(attention PRIVATE src)
target_link_libraries(attention PUBLIC attention_core PRIVATE hwy::hwy OpenMP::OpenMP_CXX)
# The micro-kernel needs its loops unrolled, masking needs infinities, and exp2 needs its additions
# rounded as written.
target_compile_options(attention PRIVATE -O3 -fno-fast-math -ffp-contract=off)

add_executable(attention_bench
  bench/allocations.cpp
  bench/attention_bench.cpp
  bench/ceilings.cpp
  bench/registry.cpp
  bench/workloads.cpp)
target_link_libraries(attention_bench PRIVATE
  attention attention_cases benchmark::benchmark hwy::hwy OpenMP::OpenMP_CXX)

# Fewer units are quicker to compile and to lint.
set_target_properties(attention attention_bench PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(
  src/attention.cpp src/mask_rows.cpp src/passes.cpp src/relay.cpp src/schedule.cpp
  bench/attention_bench.cpp bench/registry.cpp bench/workloads.cpp
  PROPERTIES UNITY_GROUP plain)

include(paged/paged.cmake)

if(COMMAND flopgate_warnings)
  foreach(target attention_core attention_reference attention_cases attention attention_bench)
    flopgate_warnings(${target})
  endforeach()
endif()

include(cmake/install.cmake)
