cmake_minimum_required(VERSION 3.22)
project(flopgate VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "CI regression gate for FLOPs and performance")

option(FLOPGATE_BUILD_GATE "Build the flopgate program" ON)
option(FLOPGATE_BUILD_KERNELS "Build the attention library and its benchmarks" ON)
option(FLOPGATE_BUILD_TESTS "Build the tests" ON)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

include(cmake/Warnings.cmake)

if(FLOPGATE_BUILD_GATE)
  add_subdirectory(gate)
  add_subdirectory(bench/history EXCLUDE_FROM_ALL)
  add_subdirectory(bench/timing EXCLUDE_FROM_ALL)
  include(cmake/Package.cmake)
endif()
if(FLOPGATE_BUILD_KERNELS)
  add_subdirectory(kernels)
endif()
if(FLOPGATE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
