#include "setup/init.hpp"
#include "text/glob.hpp"
#include "workspace/build.hpp"

namespace flopgate {
namespace {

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
    config.build.commands = {draft.configure_command()};
    for (const Suite& suite : config.suites) {
      config.build.commands.push_back(draft.build_command({suite.name}) + " || true");
    }
    build(workspace, config, BuildMode::kOnce, progress);
    for (const Suite& suite : config.suites) {
      if (!find_executables(workspace, suite).found.empty()) continue;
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
  const Result brief = run_once(benchmark, {.min_seconds = kOneIteration});
  return std::ranges::any_of(brief.runs, [&](const Run& run) {
    return !run.counters.contains(counter) || run.counters.at(counter) != counters.at(counter);
  });
}

// Returns how many of them ran.
std::size_t run_each(std::vector<Benchmark>& benchmarks, DraftSuite& suite, Progress& progress) {
  for (Benchmark& benchmark : benchmarks) {
    progress.update("trying " + benchmark.id.name);
    benchmark.result = run_once(benchmark, {});
    const Result& result = benchmark.result;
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
      draft.left_out[name] = fmt::format("it lists no benchmarks as {} does", kLibrary.title);
      causes.push_back(listing.failures.front().message);
    }
    ran += run_each(listing.benchmarks, suite, progress);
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
