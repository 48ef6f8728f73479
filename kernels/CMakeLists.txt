cmake_minimum_required(VERSION 3.22)
project(flopgate_kernels VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

option(FLOPGATE_ATTENTION_BENCH "Build the reference and attention_bench" ON)

find_package(hwy REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

# What needs no particular processor.
file(GLOB core_sources CONFIGURE_DEPENDS core/*.cpp)
add_library(attention_core STATIC ${core_sources})
set_target_properties(attention_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_features(attention_core PUBLIC cxx_std_20)
target_include_directories(attention_core PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)

file(GLOB cpu_sources CONFIGURE_DEPENDS src/*.cpp)
add_library(attention STATIC ${cpu_sources} paged/decode.cpp)
add_library(flopgate::attention ALIAS attention)
target_include_directories(attention PRIVATE src)
target_link_libraries(attention PUBLIC attention_core PRIVATE hwy::hwy OpenMP::OpenMP_CXX)
# The micro-kernel needs its loops unrolled, masking needs infinities, and exp2 needs its additions
# rounded as written.
target_compile_options(attention PRIVATE -O3 -fno-fast-math -ffp-contract=off)
# Fewer units are quicker to compile and to lint.
set_target_properties(attention PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
list(FILTER cpu_sources EXCLUDE REGEX "/dispatch\\.cpp$")
set_source_files_properties(${cpu_sources} PROPERTIES UNITY_GROUP plain)

# What the Python package loads; setup.py builds it.
add_library(attention_bridge MODULE EXCLUDE_FROM_ALL python/bridge.cpp)
target_link_libraries(attention_bridge PRIVATE attention)
target_link_options(attention_bridge PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(attention_bridge PROPERTIES CXX_VISIBILITY_PRESET hidden)

set(targets attention_core attention attention_bridge)
if(FLOPGATE_ATTENTION_BENCH)
  include(cmake/bench.cmake)
  list(APPEND targets attention_reference attention_cases attention_bench)
endif()
if(COMMAND flopgate_warnings)
  foreach(target ${targets})
    flopgate_warnings(${target})
  endforeach()
endif()

include(cmake/install.cmake)
