find_package(benchmark REQUIRED)
find_package(Threads REQUIRED)

include_directories(..)

add_executable(scripted_bench support/scripted_bench.cpp)
target_link_libraries(scripted_bench PRIVATE benchmark::benchmark Threads::Threads)
# The leak checker's own thread would make every benchmark look threaded.
target_compile_options(scripted_bench PRIVATE -fno-sanitize=all)
target_link_options(scripted_bench PRIVATE -fno-sanitize=all)
flopgate_warnings(scripted_bench)

add_executable(catch_bench support/catch_bench.cpp)
target_link_libraries(catch_bench PRIVATE catch_main)
flopgate_warnings(catch_bench)

add_library(fault_injector MODULE support/fault_injector.cpp)
target_compile_options(fault_injector PRIVATE -fno-sanitize=all)
target_link_options(fault_injector PRIVATE -fno-sanitize=all)
flopgate_warnings(fault_injector)

add_executable(calling_bench support/calling_bench.cpp)
target_link_libraries(calling_bench PRIVATE benchmark::benchmark ${CMAKE_DL_LIBS})
add_executable(without_ptrace support/without_ptrace.cpp)
foreach(target calling_bench without_ptrace)
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
  flopgate_warnings(${target})
endforeach()

# Kernels whose executed FLOPs are known, in a program and in a shared library.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  find_package(OpenMP REQUIRED)
  add_library(counted_library SHARED support/counted_library.cpp)
  add_executable(counted_bench support/counted_bench.cpp)
  target_link_libraries(counted_bench PRIVATE counted_library benchmark::benchmark OpenMP::OpenMP_CXX)
  foreach(target counted_library counted_bench)
    # Valgrind runs no sanitized code.
    target_compile_options(${target} PRIVATE -O3 -fno-sanitize=all)
    target_link_options(${target} PRIVATE -fno-sanitize=all)
    flopgate_warnings(${target})
  endforeach()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
gate_tests(scenarios ${sources} support/git_server.cpp support/hosted.cpp support/project.cpp)
target_link_libraries(scenarios PRIVATE gate_os Threads::Threads)
target_compile_definitions(scenarios PRIVATE
  EXAMPLES="${PROJECT_SOURCE_DIR}/docs/examples"
  FLOPGATE="$<TARGET_FILE:flopgate>" SCRIPTED_BENCH="$<TARGET_FILE:scripted_bench>")
target_compile_definitions(scenarios PRIVATE FAULT_INJECTOR="$<TARGET_FILE:fault_injector>")
target_compile_definitions(scenarios PRIVATE CATCH_BENCH="$<TARGET_FILE:catch_bench>")
add_dependencies(scenarios flopgate scripted_bench catch_bench fault_injector)
target_compile_definitions(scenarios PRIVATE
  CALLING_BENCH="$<TARGET_FILE:calling_bench>" WITHOUT_PTRACE="$<TARGET_FILE:without_ptrace>")
add_dependencies(scenarios calling_bench without_ptrace)
if(TARGET counted_bench)
  target_compile_definitions(scenarios PRIVATE COUNTED_BENCH="$<TARGET_FILE:counted_bench>")
  add_dependencies(scenarios counted_bench)
else()
  target_compile_definitions(scenarios PRIVATE COUNTED_BENCH="")
endif()

# For the scenarios of the comment and the Action.
target_link_libraries(scenarios PRIVATE gate_forge)
target_compile_definitions(scenarios PRIVATE SOURCE_TREE="${PROJECT_SOURCE_DIR}")

# For those of installing.
target_compile_definitions(scenarios PRIVATE
  BUILD_TREE="${PROJECT_BINARY_DIR}" FLOPGATE_VERSION="${PROJECT_VERSION}")
