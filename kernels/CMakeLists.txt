cmake_minimum_required(VERSION 3.22)
project(flopgate_kernels LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(hwy REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(benchmark REQUIRED)

add_library(attention STATIC src/dispatch.cpp src/forward.cpp src/schedule.cpp src/validate.cpp)
add_library(flopgate::attention ALIAS attention)
target_compile_features(attention PUBLIC cxx_std_20)
target_include_directories(attention PUBLIC include PRIVATE src)
target_link_libraries(attention PRIVATE hwy::hwy OpenMP::OpenMP_CXX)
# Masking needs infinities, and exp2 needs its additions rounded as written.
target_compile_options(attention PRIVATE -fno-fast-math -ffp-contract=off)

# What the tests and the benchmarks hold the library against.
add_library(attention_reference STATIC reference/reference.cpp reference/sample.cpp)
target_include_directories(attention_reference PUBLIC .)
target_link_libraries(attention_reference PUBLIC attention)

add_executable(attention_bench bench/attention_bench.cpp bench/workload.cpp)
target_link_libraries(attention_bench PRIVATE attention_reference benchmark::benchmark)

if(COMMAND flopgate_warnings)
  foreach(target attention attention_reference attention_bench)
    flopgate_warnings(${target})
  endforeach()
endif()
