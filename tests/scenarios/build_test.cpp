// Real compilers and build tools: what is rebuilt, and that nothing stale is reused.
#include "scenarios/support/project.hpp"

namespace {

// The kernel's result is the benchmark's claimed count, so a report shows which code was built.
constexpr const char* kBenchSource = R"(
#include <benchmark/benchmark.h>
long kernel();
void op(benchmark::State& state) {
  for (auto _ : state) state.SetIterationTime(0.001);
  state.counters["flops"] = kernel();
}
BENCHMARK(op)->UseManualTime();
BENCHMARK_MAIN();
)";

constexpr const char* kKernelSource = R"(
#include "size.h"
long extra = 0;
long kernel() { return SIZE + FAST + FROM_COMPILER + extra; }
)";

constexpr const char* kCmakeLists = R"(
cmake_minimum_required(VERSION 3.16)
project(demo CXX)
option(FAST "" OFF)
find_package(benchmark REQUIRED)
file(GLOB sources *.cpp)
add_executable(bench ${sources})
target_include_directories(bench PRIVATE first second)
target_compile_definitions(bench PRIVATE FAST=$<BOOL:${FAST}>)
target_link_libraries(bench benchmark::benchmark)
)";

// A project whose compiler logs what it really compiles.
class CompiledProject : public Project {
 public:
  explicit CompiledProject(const std::string& commands, const std::string& name = "project")
      : Project(name) {
    install_compiler(0);
    environment["CXX"] = outside("compiler");
    write("bench.cpp", kBenchSource);
    write("kernel.cpp", kKernelSource);
    write("second/size.h", "#define SIZE 100\n");
    write("CMakeLists.txt", kCmakeLists);
    write("Makefile",
          "bench: bench.cpp kernel.cpp\n"
          "\t$(CXX) -DFAST=0 -Isecond $^ -o $@ -lbenchmark -pthread\n");
    write("flopgate.toml", "[build]\ncommands = " + commands + "\n" + kMainSuite);
  }

  void install_compiler(int adds) const {
    write("../compiler",
          "#!/bin/sh\ncase \" $* \" in *' -E '*) ;; *) echo \"$*\" >> \"$0.log\"; esac\n"
          "exec c++ -DFROM_COMPILER=" +
              std::to_string(adds) + " \"$@\"\n");
    shell("chmod +x ../compiler");
  }

  // The head's count, and with it the sources compiled to get it.
  std::string count() {
    write("../compiler.log", "");
    const Answer answer = check();
    INFO(answer.err);
    compiled = read("../compiler.log");
    return answer.find("op", "claimed_flops")["head"].asString();
  }

  std::string compiled;
};

const std::string kCmake = "['cmake -S . -B {build}', 'cmake --build {build}']";

}  // namespace

TEST_CASE("a second check rebuilds only what changed and reuses nothing stale") {
  const bool ccache = GENERATE(false, true);
  CAPTURE(ccache);
  CompiledProject project(kCmake);
  project.environment["CMAKE_GENERATOR"] = ccache ? "Ninja" : "Unix Makefiles";
  if (!ccache) project.environment["CCACHE_DISABLE"] = "1";
  project.write("extra.cpp", "extern long extra; static long set = extra = 20;\n");
  CHECK(project.count() == "120");
  CHECK_THAT(project.compiled, has("/bench.cpp\n"));

  project.write("README.md", "harmless");
  CHECK(project.count() == "120");
  CHECK_THAT(project.compiled, !has("/bench.cpp\n") && !has("kernel.cpp"));

  project.write("second/size.h", "#define SIZE 200\n");
  project.shell("touch -d 2001-01-01 second/size.h");
  CHECK(project.count() == "220");
  CHECK_THAT(project.compiled, !has("/bench.cpp\n") && has("kernel.cpp"));

  project.shell("rm extra.cpp");
  CHECK(project.count() == "200");
  CHECK(flopgate::contains(project.compiled, "/bench.cpp\n") == !ccache);

  project.write("first/size.h", "#define SIZE 300\n");
  CHECK(project.count() == "300");

  project.shell("sed -i 's/OFF/ON/' CMakeLists.txt");
  CHECK(project.count() == "301");

  project.install_compiler(4000);
  CHECK(project.count() == "4301");
}

TEST_CASE("a Makefile that knows no headers is never stale either") {
  CompiledProject project("['make', 'cp bench {build}']");
  CHECK(project.count() == "100");
  CHECK(project.count() == "100");
  CHECK_THAT(project.compiled, !has("kernel.cpp"));
  project.write("second/size.h", "#define SIZE 200\n");
  CHECK(project.count() == "200");
}

TEST_CASE("a head that does not compile cannot be judged, and the change that mends it passes") {
  CompiledProject project(kCmake, "a path, with spaces and àccents");
  project.commit();
  project.write("second/size.h", "#define SIZE undeclared_name\n");
  const Answer broken = project.check().exits(2);
  for (const std::string& text : {broken.out, broken.err, broken.markdown}) {
    CHECK_THAT(text, has("the head does not build") && has("undeclared_name") && has("head.log"));
  }

  project.commit();
  project.write("second/size.h", "#define SIZE 100\n");
  const Answer mended = project.check({"--strict"}).exits(0);
  CHECK(mended.status_of("op") == "same");
  CHECK_THAT(mended.out, has("the base does not build"));
}

TEST_CASE("the cache stays within its size") {
  Project project;
  project.start("op;ms=1");
  project.write("large", std::string(3'000'000, 'x'));
  project.commit();
  project.environment["FLOPGATE_CACHE_SIZE"] = "20 MB";
  const fs::path cache = project.environment["XDG_CACHE_HOME"];
  for (const std::string clone : {"a", "b", "c", "d", "e", "f"}) {
    project.shell("git clone -q . ../" + clone);
    project.root = project.outside(clone);
    project.check({"--base", "HEAD"}).exits(0);
    CHECK(flopgate::tree_size(cache) <= 20'000'000);
  }
  project.environment["FLOPGATE_CACHE_SIZE"] = "1 MB";
  project.check({"--base", "HEAD"}).exits(0);
  CHECK(flopgate::tree_size(cache) <= 1'000'000);
}

TEST_CASE("an ExternalProject is never stale either") {
  CompiledProject project(kCmake);
  project.write("CMakeLists.txt", R"(
    cmake_minimum_required(VERSION 3.16)
    project(outer NONE)
    include(ExternalProject)
    ExternalProject_Add(inner SOURCE_DIR ${CMAKE_SOURCE_DIR} BUILD_IN_SOURCE ON CONFIGURE_COMMAND ""
                        BUILD_COMMAND make INSTALL_COMMAND cp bench ${CMAKE_BINARY_DIR}))");
  CHECK(project.count() == "100");
  project.write("second/size.h", "#define SIZE 200\n");
  CHECK(project.count() == "200");
}
