#include "harness/gbench/gbench.hpp"

#include <algorithm>
#include <charconv>

namespace flopgate {
namespace {

double warm_up_of(const Benchmark& benchmark, const LaunchOptions& options) {
  const bool is_fixed = declared(benchmark.listed_name, "iterations") && !options.forces_warm_up;
  // The library itself heeds MinWarmUpTime only beside MinTime. The name has three decimals.
  const std::optional<double> own = declared(benchmark.listed_name, "min_warmup_time");
  return std::max(is_fixed ? 0 : options.warm_up_seconds, own ? std::max(*own, 0.0005) : 0);
}

// An argument may be called `iterations` too.
bool declares_its_length(const Benchmark& benchmark) {
  const Result& result = benchmark.result;
  const std::optional<double> fixed = declared(benchmark.listed_name, "iterations");
  return declared(benchmark.listed_name, "min_time") ||
         fixed == result.runs[0].iterations / result.threads;
}

// The library greets and warns on standard error, and that explains no failure.
std::string without_greeting(const std::string& err) {
  // From 1.8. It ends no line, so the program's own words may follow it.
  constexpr std::string_view kSuffixWarning =
      "Value passed to --benchmark_min_time should have a suffix. Eg., `30s` for 30-seconds.";
  Strings lines = split(replace_all(replace_all(err, kSuffixWarning, ""), "-- LOG(0): ", ""), '\n');
  std::erase_if(lines, [](const std::string& line) {
    const bool is_date = line.size() <= 25 && all_digits(line.substr(0, 4)) && contains(line, "-");
    return is_date || line.starts_with("Running /") || line.starts_with("Run on (") ||
           line.starts_with("CPU Caches:") || line.starts_with("  L") ||
           line.starts_with("Load Average:") || line.starts_with("***WARNING***");
  });
  return join(lines, "\n");
}

// Each launch runs one case.
class GoogleBenchmark : public Harness {
 public:
  std::string_view name() const override { return "google-benchmark"; }

  void validate(const Suite& suite) const override {
    if (suite.table->has("command") && suite.harness.empty())
      suite.table->fail("command",
                        "say how to read what it prints, with harness = \"command\" for one");
    suite.table->allow_only(kSuiteKeys);
    if (suite.executables.empty()) suite.table->fail("executable", "a suite needs at least one");
    for (const std::string& argument : suite.args) {
      if (!argument.starts_with("--benchmark_filter")) continue;
      suite.table->fail("args", "flopgate sets the filter itself; select with include and exclude");
    }
  }

  std::vector<Benchmark> list(Program& program) const override {
    std::vector<Benchmark> benchmarks;
    for (const std::string& name : list_names(program)) {
      benchmarks.push_back({.listed_name = name, .clock = clock_of(name)});
    }
    return benchmarks;
  }

  Command command(const Launch& launch) const override {
    const Benchmark& benchmark = *launch.cases.front();
    const fs::path file = result_path(launch.program(), launch.options);
    fs::remove(file);
    Command command = launch.program().command;
    append(command.arguments,
           {filter_flag(benchmark.listed_name), "--benchmark_out=" + file.string(),
            "--benchmark_out_format=json", "--benchmark_format=console",
            "--benchmark_report_aggregates_only=false", "--benchmark_repetitions=1",
            // A bare number: versions before 1.8 take no unit.
            fmt::format("--benchmark_min_time={:.9f}", launch.options.min_seconds)});
    // As a variable, because versions before 1.6.2 would refuse the flag.
    command.environment["BENCHMARK_MIN_WARMUP_TIME"] =
        fmt::format("{:.9f}", warm_up_of(benchmark, launch.options));
    command.drops_middle = true;
    return command;
  }

  Launched read(const Launch& launch, const Finished& /*finished*/) const override {
    const Benchmark& benchmark = *launch.cases.front();
    const fs::path file = result_path(launch.program(), launch.options);
    if (!fs::exists(file) || fs::is_empty(file)) {
      throw Error(
          "the executable lists it, but wrote no result for it: it ended early, or its main sets "
          "--benchmark_out or the filter in code");
    }
    std::string text = flopgate::read_file(file);
    if (!trim(text).starts_with('{')) {
      throw Error(
          "its result file is no JSON, as its main sets a file reporter or --benchmark_out_format "
          "in code; use benchmark::JSONReporter, or none");
    }
    std::vector<Benchmark> all = parse_results(std::move(text), "its result file");
    for (Benchmark& found : all) {
      if (found.listed_name == benchmark.listed_name &&
          found.id.occurrence == benchmark.listed_occurrence) {
        found.result.ran_as_asked = found.ran() && !declares_its_length(found);
        return {.results = {std::move(found.result)}, .cases_run = all.size()};
      }
    }
    throw Error("the executable lists it, but its result file lacks it");
  }

  std::string last_words(const Finished& finished) const override {
    return Harness::last_words({.out = finished.out, .err = without_greeting(finished.err)});
  }

  ResultFile read_file(ResultSource source, const Suite& /*suite*/) const override {
    return parse_result_file(std::move(source.text), source.path);
  }

  std::optional<LoopMarks> loop_marks(const Benchmark& benchmark) const override {
    return LoopMarks{
        "benchmark::State::StartKeepRunning()",
        "benchmark::State::ResumeTiming()",
        "benchmark::State::PauseTiming()",
        "benchmark::State::FinishKeepRunning()",
        "without the symbols of benchmark::State; do not strip the executable, and keep link-time "
        "optimisation out of Google Benchmark",
        "count a case without Threads()",
        !contains(benchmark.listed_name, "/min_"),
        {8, 16},  // batch_leftover_ and max_iterations
        {{"benchmark::State::State(long", 1},
         {"benchmark::State::State(unsigned long", 1},
         {"benchmark::State::State(std::", 2}},
        declared(benchmark.listed_name, "iterations") != 1.0};
  }

  // By name, as a project's own variables often start with BENCHMARK_ too.
  Strings flag_variables() const override {
    Strings names = {"list_tests",
                     "filter",
                     "min_time",
                     "min_warmup_time",
                     "repetitions",
                     "dry_run",
                     "enable_random_interleaving",
                     "report_aggregates_only",
                     "display_aggregates_only",
                     "format",
                     "out",
                     "out_format",
                     "color",
                     "counters_tabular",
                     "perf_counters",
                     "context",
                     "time_unit"};
    for (std::string& flag : names) flag.insert(0, "benchmark_");
    return names;
  }

  LibrarySigns library() const override {
    return {
        "Google Benchmark",
        "libbenchmark-dev",
        "benchmark_register.cc",
        {"*libbenchmark.*", "*libbenchmark_main.*", "*-lbenchmark*", "*/cmake/benchmark"},
        {"BENCHMARK_ENABLE_*", "BENCHMARK_USE_*", "BENCHMARK_INSTALL_*", "BENCHMARK_BUILD_32_BITS",
         "BENCHMARK_DOWNLOAD_DEPENDENCIES", "BENCHMARK_FORCE_WERROR"},
        {"*benchmark/benchmark.h*"}};
  }
};

}  // namespace

const Harness& google_benchmark() {
  static const GoogleBenchmark harness;
  return harness;
}

std::optional<double> declared(std::string_view listed_name, std::string_view setting) {
  const std::string mark = fmt::format("/{}:", setting);
  const std::size_t at = listed_name.rfind(mark);
  if (at == std::string_view::npos) return std::nullopt;
  double figure = 0;
  std::from_chars(listed_name.data() + at + mark.size(), listed_name.data() + listed_name.size(),
                  figure);
  return figure;
}

Clock clock_of(std::string_view listed_name) {
  const Strings segments = split(listed_name, '/');
  if (std::ranges::count(segments, "manual_time") > 0) return Clock::kItsOwn;
  return std::ranges::count(segments, "real_time") > 0 ? Clock::kWall : Clock::kProcessor;
}

}  // namespace flopgate
