find_package(benchmark REQUIRED)
find_package(jsoncpp REQUIRED)
find_package(Threads REQUIRED)

add_executable(scripted_bench support/scripted_bench.cpp)
target_link_libraries(scripted_bench PRIVATE benchmark::benchmark Threads::Threads)
# The leak checker's own thread would make every benchmark look threaded.
target_compile_options(scripted_bench PRIVATE -fno-sanitize=all)
target_link_options(scripted_bench PRIVATE -fno-sanitize=all)
flopgate_warnings(scripted_bench)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
gate_tests(scenarios ${sources} support/project.cpp)
target_link_libraries(scenarios PRIVATE gate_system JsonCpp::JsonCpp)
target_compile_definitions(scenarios PRIVATE
  FLOPGATE="$<TARGET_FILE:flopgate>" SCRIPTED_BENCH="$<TARGET_FILE:scripted_bench>")
add_dependencies(scenarios flopgate scripted_bench)
