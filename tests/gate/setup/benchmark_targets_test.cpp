#include "setup/cmake_project.hpp"

#include "os/process.hpp"
#include "support/catch.hpp"
#include "support/temporary_folder.hpp"

using namespace flopgate;

TEST_CASE("benchmark targets are told from other programs, and from those of dependencies") {
  const TemporaryFolder folder;
  const fs::path root = folder.path() / "a project";
  const std::string program = "add_executable(${name} ${CMAKE_SOURCE_DIR}/a.cpp)\n";
  const auto define = [&](const std::string& place, const std::string& name) {
    write_file(root / place / "CMakeLists.txt",
               "set(name " + name + ")\n" + program + "target_link_libraries(${name} renamed)\n");
  };
  define("third_party/other", "of_a_folder");
  define("module", "of_a_submodule");
  define("gb/test", "of_the_library");
  define("perf", "excluded_from_all");
  for (const char* file : {"a.cpp", "gb/src/benchmark_register.cc", "module/.git"}) {
    write_file(root / file, "");
  }
  write_file(root / "CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.15)
project(sample CXX)
add_library(renamed STATIC gb/src/benchmark_register.cc)
add_library(helper SHARED a.cpp)
target_link_libraries(helper PRIVATE renamed)
foreach(name by_flag by_path by_helper in_sources elsewhere benchmark after_a_benchmark)
  add_executable(${name} a.cpp)
endforeach()
target_link_libraries(by_flag benchmark_main)
target_link_libraries(by_path "/opt/some where/libbenchmark.so.1")
target_link_libraries(by_helper helper)
target_link_libraries(in_sources renamed)
target_link_libraries(elsewhere renamed)
add_dependencies(after_a_benchmark by_flag)
set_target_properties(by_path PROPERTIES OUTPUT_NAME "a [b]")
set_target_properties(in_sources PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_SOURCE_DIR}/bin)
set_target_properties(elsewhere PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_SOURCE_DIR}/../out)
add_subdirectory(third_party/other)
add_subdirectory(module)
add_subdirectory(gb/test)
add_subdirectory(perf EXCLUDE_FROM_ALL)
)");
  const fs::path build = folder.path() / "build";
  request_description(build);
  CHECK_THROWS_WITH(read_description(build), has("CMake did not describe"));
  const Finished configured = run({{"cmake", "-S", root, "-B", build}});
  INFO(configured.err);
  REQUIRE(configured.ok());

  const BenchmarkTargets found =
      find_benchmark_targets(read_description(build), {root, root, build});
  Strings own;
  for (const BenchmarkTarget& target : found.own) own.push_back(target.executable);
  CHECK(own == Strings{"{build}/by_flag", "{build}/by_helper", "{build}/a \\[b]",
                       "{build}/perf/excluded_from_all", "bin/in_sources"});
  CHECK(found.of_dependencies == Strings{"of_a_folder", "of_a_submodule"});
  CHECK(found.built_elsewhere == Strings{"elsewhere"});
  CHECK(found.builds_the_library);
}
