// The draft of a flopgate.toml: its text, and the trial that finds what it must leave out.
#include "probes/probe.hpp"
#include "sampling/sampler.hpp"
#include "setup/init.hpp"
#include "text/glob.hpp"
#include "text/quantity.hpp"
#include "workspace/build.hpp"

namespace flopgate {
namespace {

constexpr const char* kDraftOpening =
    R"(# What flopgate builds, runs and allows. Its docs/configuration.md has every key.
# Tolerances and exclusions come from the base commit, so a change to them applies once merged.
)";

constexpr const char* kDraftBuild = R"(
# Run in a copy of each commit. {build} is that commit's build folder.
[build]
)";

constexpr const char* kDraftTime = R"(
[time]
# How much slower a benchmark may get. `flopgate calibrate` prints what a machine can hold.
tolerance = "5%"

# A rule sets more for some benchmarks. Later rules override earlier ones.
# [[rule]]
# match = "gemm/*"
# tolerance = "3%"
# flops = "2*m*n*k"   # the exact count, from the arguments in gemm/m:64/n:64/k:64
)";

std::string as_comment(const std::string& text) {
  return "# " + printable(text.substr(0, text.find('\n'))) + "\n";
}

std::string suite_text(const DraftSuite& suite) {
  std::string text = suite.target.text();
  if (suite.excluded.empty()) return text;
  text += "# These did not run, and are not gated. Fix each, and take it off the list.\n";
  text += "exclude = [\n";
  for (const auto& [name, why] : suite.excluded) {
    text += fmt::format("  {}, {}", toml_string(glob_escape(name)), as_comment(why));
  }
  return text + "]\n";
}

std::string memory_rule(const DraftSuite& suite) {
  if (suite.is_memory_slow) {
    return fmt::format(
        "\n# The memory of {} is not gated, as that would add minutes to each check.\n"
        "# To gate some of it, give a rule memory_tolerance = \"5%\".\n",
        toml_string(suite.target.name));
  }
  if (suite.memory.empty()) return "";
  Strings each;
  for (const Metric metric : suite.memory)
    each.push_back(fmt::format("{} = \"5%\"", name_of(metric)));
  return fmt::format(
      "\n# How much more memory a benchmark may take.\n[[rule]]\nsuite = {}\nmatch = \"*\"\n"
      "memory_tolerance = {}\n",
      toml_string(glob_escape(suite.target.name)),
      each.size() == kMemoryMetrics.size() ? "\"5%\"" : "{ " + join(each, ", ") + " }");
}

std::string rules_text(const DraftSuite& suite) {
  std::string text = memory_rule(suite);
  for (const std::string& name : suite.without_count) {
    text += fmt::format(
        "\n[[rule]]\nsuite = {}\nmatch = {}\n"
        "flops_counter = false # no steady count; for a rate, write flops_rate = \"flops\"\n",
        toml_string(suite.target.name), toml_string(glob_escape(name)));
  }
  return text;
}

Config config_of(const Draft& draft) {
  return parse_config(draft.text(), kConfigFile);
}

void drop_left_out(Draft& draft) {
  std::erase_if(draft.suites,
                [&](auto& suite) { return draft.left_out.contains(suite.target.name); });
}

void build_what_builds(Draft& draft, Workspace& workspace, Progress& progress) {
  Config config = config_of(draft);
  try {
    build(workspace, config, BuildMode::kOnce, progress);
  } catch (const Error&) {
    if (draft.suites.size() == 1) throw;
    config.build.commands = draft.commands(true);
    build(workspace, config, BuildMode::kOnce, progress);
    for (const Suite& suite : config.suites) {
      if (find_executables(workspace, suite).missing.empty()) continue;
      draft.left_out[suite.name] = "it does not build";
    }
    drop_left_out(draft);
    if (draft.suites.empty()) throw;
  }
}

Result run_once(const Benchmark& benchmark, const LaunchOptions& options) {
  return RunningLaunch({{&benchmark}, options}).finish().results.front();
}

// A rate, or a sum over the iterations, changes with the length of the run.
bool has_false_count(const Benchmark& benchmark) {
  const std::string counter = ClaimSource().counter;
  const auto& counters = benchmark.result.runs.front().counters;
  if (!counters.contains(counter)) return false;
  if (!Count::from_double(counters.at(counter))) return true;
  // A benchmark with a clock of its own has run only one iteration so far.
  LaunchOptions options;
  if (benchmark.result.runs.front().iterations > 1) options.min_seconds = kOneIteration;
  const Result other = run_once(benchmark, options);
  return std::ranges::any_of(other.runs, [&](const Run& run) {
    return !run.counters.contains(counter) || run.counters.at(counter) != counters.at(counter);
  });
}

// Those that work for each of its benchmarks: one that cannot be counted would be an error.
void try_memory(const std::vector<Benchmark>& benchmarks, DraftSuite& suite, Progress& progress) {
  constexpr double kMostSeconds = 120;
  constexpr double kSecondsToTell = 5;
  const Stopwatch stopwatch;
  double tried = 0;
  suite.memory.assign(kMemoryMetrics.begin(), kMemoryMetrics.end());
  for (const Benchmark& benchmark : benchmarks) {
    if (!benchmark.ran() || suite.memory.empty()) continue;
    const double spent = stopwatch.seconds();
    suite.is_memory_slow = spent > kSecondsToTell &&
                           spent * static_cast<double>(benchmarks.size()) > kMostSeconds * tried;
    if (suite.is_memory_slow) return;
    progress.update("trying the memory of " + benchmark.id.name);
    suite.memory = observable_memory(benchmark, suite.memory.size() > 1);
    ++tried;
    // Its cases share one peak.
    if (benchmark.shares_launch && !benchmark.program->harness->loop_marks(benchmark)) return;
  }
}

// Returns how many of them ran.
std::size_t run_each(std::vector<Benchmark>& benchmarks, DraftSuite& suite, Progress& progress) {
  BenchmarkPairs pairs;
  for (Benchmark& benchmark : benchmarks) pairs.push_back({{}, std::move(benchmark)});
  ProcessLauncher launcher;
  benchmarks.clear();
  for (BenchmarkPair& pair : Sampler{launcher, progress}.smoke_test(std::move(pairs))) {
    const Benchmark& benchmark = benchmarks.emplace_back(std::move(*pair.head));
    const Result& result = benchmark.result;
    if (benchmark.ran())
      suite.cases.push_back(fmt::format("{}  {}", benchmark.id.name,
                                        format_nanoseconds(result.runs.back().real_nanoseconds)));
    if (result.outcome == Outcome::kFailed) {
      suite.excluded[benchmark.id.name] = result.message;
    } else if (result.outcome == Outcome::kErrored) {
      suite.excluded[benchmark.id.name] = "it reported an error: " + result.message;
    } else if (benchmark.ran() && has_false_count(benchmark)) {
      suite.without_count.insert(benchmark.id.name);
    }
  }
  return std::ranges::count_if(benchmarks, [&](const Benchmark& benchmark) {
    return benchmark.ran() && !suite.excluded.contains(benchmark.id.name);
  });
}

}  // namespace

std::string BenchmarkTarget::text() const {
  return fmt::format(
      "[[suite]]\nname = {}\n{}{}", toml_string(name),
      harness.empty() ? "" : fmt::format("harness = {}\n", toml_string(harness)),
      keys.empty() ? fmt::format("executable = {}\n", toml_string(executable)) : keys);
}

Strings Draft::commands(bool one_by_one) const {
  Strings targets;
  for (const DraftSuite& suite : suites) {
    if (harness_of({.harness = suite.target.harness}).is_interpreted()) continue;
    targets.push_back((target_flag.empty() ? "" : target_flag + " ") +
                      shell_word(suite.target.name));
  }
  Strings all = first_commands;
  if (build_command.empty() || targets.empty()) return all;
  for (const std::string& some : one_by_one ? targets : Strings{join(targets, " ")})
    all.push_back(replace_all(build_command, "{targets}", some) + (one_by_one ? " || true" : ""));
  return all;
}

std::string Draft::text() const {
  std::string text = kDraftOpening;
  std::string lines;
  for (const std::string& command : commands())
    lines += fmt::format("  {},\n", toml_string(command));
  if (!lines.empty()) text += fmt::format("{}commands = [\n{}]\n", kDraftBuild, lines);
  if (!build_command.empty())
    text += "\n# For a new program, add a suite here and its target above.";
  for (const DraftSuite& suite : suites) text += "\n" + suite_text(suite);
  if (!left_out.empty()) text += "\n# These targets are not gated:\n";
  for (const auto& [target, why] : left_out) text += as_comment(fmt::format("{}: {}", target, why));
  text += kDraftTime;
  for (const DraftSuite& suite : suites) text += rules_text(suite);
  return text;
}

Draft smoke_test(Draft draft, Workspace& workspace, Progress& progress) {
  build_what_builds(draft, workspace, progress);
  const Config config = config_of(draft);

  std::size_t ran = 0;
  Strings causes;
  for (DraftSuite& suite : draft.suites) {
    const std::string& name = suite.target.name;
    progress.stage("trying " + name);
    Listing listing = list_benchmarks(workspace, config, {.suites = {glob_escape(name)}});
    if (!listing.failures.empty()) {
      draft.left_out[name] = suite.target.harness.empty()
                                 ? fmt::format("it lists no benchmarks as {} does", kLibrary.title)
                                 : listing.failures.front().message;
      causes.push_back(listing.failures.front().message);
    }
    const std::size_t of_suite = run_each(listing.benchmarks, suite, progress);
    if (of_suite > 0) try_memory(listing.benchmarks, suite, progress);
    ran += of_suite;
    for (const Benchmark& benchmark : listing.benchmarks) {
      if (!benchmark.ran()) causes.push_back(benchmark.id.name + ": " + benchmark.result.message);
    }
  }
  if (ran == 0) {
    throw Error("no benchmark ran; {}", causes.empty() ? "the programs list none" : causes.front());
  }
  drop_left_out(draft);
  return draft;
}

}  // namespace flopgate
