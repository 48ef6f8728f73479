#include "setup/cmake_project.hpp"

#include <algorithm>
#include <set>

#include "support/catch.hpp"
#include "support/random.hpp"
#include "support/temporary_folder.hpp"

using namespace flopgate;

TEST_CASE("the search finds exactly the switches that a project's benchmarks stand behind") {
  Random random(5);
  for (int round = 0; round < 300; ++round) {
    // A chain in which each switch brings out the next, among idle ones and ones that break.
    Strings chain;
    for (int i = random.between(1, 3); i > 0; --i) chain.push_back("needed" + std::to_string(i));
    Switches noise;
    for (int i = random.between(0, 5); i > 0; --i) {
      (random.chance(0.5) ? noise.likely : noise.possible)
          .push_back((random.chance(0.3) ? "breaks" : "idle") + std::to_string(i));
    }
    const bool is_likely = random.chance(0.5);
    const bool comes_first = random.chance(0.5);
    const auto configure = [&](const Strings& given) -> std::optional<Configured> {
      if (contains(join(given, " "), "breaks")) return std::nullopt;
      Configured configured{.offered = noise};
      const auto lacking = std::ranges::find_if(
          chain, [&](const std::string& one) { return std::ranges::count(given, one) == 0; });
      Strings& offered = is_likely ? configured.offered.likely : configured.offered.possible;
      if (lacking == chain.end()) {
        configured.benchmarks = 1;
      } else {
        offered.insert(comes_first ? offered.begin() : offered.end(), *lacking);
      }
      return configured;
    };
    REQUIRE(search_switches(configure({}).value(), configure) == chain);
  }
}

TEST_CASE("a switch that breaks alone is tried again with the one that it needs") {
  const auto configure = [](const Strings& given) -> std::optional<Configured> {
    if (given == Strings{"bench"}) return std::nullopt;
    return Configured{given.size() / 2, {{"bench"}, {"tests"}}};
  };
  CHECK(search_switches(configure({}).value(), configure) == Strings{"tests", "bench"});
}

TEST_CASE("with benchmarks in sight, only likely switches are tried, and kept if they add some") {
  std::set<std::string> tried;
  const auto configure = [&](const Strings& given) -> std::optional<Configured> {
    tried.insert(given.begin(), given.end());
    const std::size_t more = std::ranges::count(given, "more");
    return Configured{1 + more, {{"idle", "more"}, {"tests"}}};
  };
  CHECK(search_switches(configure({}).value(), configure) == Strings{"more"});
  CHECK(tried == std::set<std::string>{"idle", "more"});
}

TEST_CASE("switches come from options and from undeclared variables, but not from tools' options") {
  const TemporaryFolder folder;
  write_file(folder.path() / "CMakeLists.txt",
             "\xEF\xBB\xBF  IF (UNIX AND WITH_BENCH) # or OLD_BENCH\r\n"
             "if(TARGET my_bench OR benchmark_FOUND OR BENCH_FLAGS)\r\nmessage(OTHER_BENCH)\r\n");
  CMakeProject project{.scripts = {folder.path() / "CMakeLists.txt"}};
  project.cache = {{"X_BUILD_BENCHMARKS", {"BOOL", "Off"}},
                   {"X_ALREADY_BENCH", {"BOOL", "ON"}},
                   {"X_DISABLE_BENCH", {"BOOL", "ON"}},
                   {"X_NO_PERF", {"BOOL", "OFF"}},
                   {"X_EXTRAS", {"BOOL", "0", "Build the Benchmarks too"}},
                   {"X_BENCH_DATA", {"PATH", ""}},
                   {"BENCHMARK_ENABLE_LTO", {"BOOL", "OFF"}},
                   {"BUILD_SHARED_LIBS", {"BOOL", "OFF"}},
                   {"BUILD_TESTING", {"BOOL", "OFF"}}};
  const Switches switches = find_switches(project);
  CHECK(switches.likely == Strings{"-DWITH_BENCH=ON", "-DX_BUILD_BENCHMARKS=ON",
                                   "-DX_DISABLE_BENCH=OFF", "-DX_EXTRAS=ON"});
  CHECK(switches.possible == Strings{"-DBUILD_TESTING=ON"});
}
