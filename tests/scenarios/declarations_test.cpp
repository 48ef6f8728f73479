// A benchmark runs as its author declared it, whatever its program's main does.
#include "scenarios/support/project.hpp"

namespace {

Answer check_change(const std::string& base, const std::string& head,
                    const std::string& more = "") {
  const Project project;
  project.start(base, more);
  project.cases(head);
  project.write("notes", "a change");
  return project.check();
}

}  // namespace

TEST_CASE("a benchmark with fixed iterations is called once in each process") {
  const std::string how = GENERATE("op;iterations=1;once;ms=1", "op;iterations=3;once;work=200000");
  CHECK(check_change(how, how + "0").exits(1).report["checks"][0]["status"] == "worse");
}

TEST_CASE("a declared warm-up is given, though the library would skip it") {
  const std::string how = ";cold_ms=400;warm_up=0.9";
  const Json::Value check =
      check_change("op;ms=1" + how, "op;ms=1.5" + how).exits(1).report["checks"][0];
  CHECK(check["base"].asDouble() == Approx(1e6));
}

TEST_CASE(
    "a faster head that allocates the same passes on memory, and one that allocates more fails") {
  const std::string rules =
      "[[rule]]\nmatch = '*'\ncounters.total_allocated_bytes.direction = 'lower'\n"
      "counters.max_bytes_used.direction = 'lower'\ncounters.allocs_per_iter.direction = 'either'";
  check_change("op;ms=100;allocates=1000", "op;ms=25;allocates=1000", rules).exits(0);
  check_change("op;ms=25;allocates=1000", "op;ms=25;allocates=1100", rules).exits(1);
}

TEST_CASE("aggregates alone come with a warning") {
  const std::string line = "op;ms=1;repetitions=2;aggregates_only";
  CHECK_THAT(check_change(line, line).exits(0).markdown, has("can hide a repetition's error"));
}

TEST_CASE("a main with reporters of its own is timed") {
  const std::string main = GENERATE("\nmain;file_reporter", "\nmain;flag=--benchmark_format=json",
                                    "\nmain;flag=--benchmark_repetitions=2");
  CHECK(check_change("op;ms=1" + main, "op;ms=3" + main).exits(1).status_of("op") == "worse");
}

TEST_CASE("a main that defeats the gate's flags is refused with that cause") {
  const auto [main, cause] =
      GENERATE(std::pair{"flag=--benchmark_out_format=console", "--benchmark_out_format"},
               std::pair{"flag=--benchmark_out=own.json", "sets --benchmark_out"},
               std::pair{"flag=--benchmark_filter=op", "sets the filter in code"},
               std::pair{"flag=--benchmark_list_tests=false", "ignores --benchmark_list_tests"},
               std::pair{"locale", "global locale"});
  const std::string lines = std::string("op;ms=100\nmain;") + main;
  const Answer answer = check_change(lines, lines);
  // Later versions of the library ignore the locale.
  if (answer.status != 0 || main != std::string("locale"))
    CHECK_THAT(answer.exits(2).err, has(cause));
}

TEST_CASE("neither a fork at start-up nor a gated counter stops the sharing of a core") {
  const std::string lines = GENERATE("op;work=20000\nmain;forks", "op;work=20000;counter.misses=3");
  const std::string rule = lines.ends_with("forks") ? "" : "counters.misses.direction = 'lower'";
  // Beside other tests, a child's waits can look like the benchmark's, about one time in fifty.
  bool shares = false;
  for (int tries = 0; tries < 4 && !shares; ++tries) {
    const Answer answer =
        check_change(lines, lines, "[[rule]]\nmatch = '*'\ntolerance = '300%'\n" + rule).exits(0);
    shares = answer.find("op")["method"] == "shared-core";
    if (!rule.empty()) CHECK(answer.find("op", "counter")["method"] == "alternating");
  }
  CHECK(shares);
}

TEST_CASE("the library's warning about min_time is not given as the cause of a crash") {
  const std::string warning =
      "-- LOG(0): Value passed to --benchmark_min_time should have a suffix. Eg., `30s` for "
      "30-seconds.";
  CHECK_THAT(check_change("op;ms=1", "op;ms=1;die=" + warning + "out of range").exits(2).err,
             has("| out of range") && !has("suffix"));
}

TEST_CASE("a benchmark may print any amount, and its last words are kept") {
  CHECK_THAT(check_change("op;ms=1", "op;ms=1;prints_mb=300;die=the end").exits(2).err,
             has("the end") && !has("limit"));
}
