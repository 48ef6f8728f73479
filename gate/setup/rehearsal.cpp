#include "setup/rehearsal.hpp"

#include <algorithm>

#include "measure/launch.hpp"
#include "repo/build.hpp"
#include "repo/executables.hpp"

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

// A rate, or a sum over the iterations, changes with the length of the run.
bool has_false_count(const Harness& harness, const Benchmark& benchmark) {
  const std::string counter = ClaimSource().counter;
  const auto& counters = benchmark.result.runs.front().counters;
  if (!counters.contains(counter)) return false;
  if (!Count::from_double(counters.at(counter))) return true;
  const Result brief = Launch(harness, benchmark, {.min_seconds = kOneIteration}).finish().result;
  return std::ranges::any_of(brief.runs, [&](const Run& run) {
    return !run.counters.contains(counter) || run.counters.at(counter) != counters.at(counter);
  });
}

// Returns how many of them ran.
std::size_t run_each(std::vector<Benchmark>& benchmarks, const Harness& harness, DraftSuite& suite,
                     Progress& progress) {
  for (Benchmark& benchmark : benchmarks) {
    progress.update("trying " + benchmark.id.name);
    benchmark.result = Launch(harness, benchmark, {}).finish().result;
    const Result& result = benchmark.result;
    if (result.outcome == Outcome::kFailed) {
      suite.excluded[benchmark.id.name] = result.message;
    } else if (result.outcome == Outcome::kErrored) {
      suite.excluded[benchmark.id.name] = "it reported an error: " + result.message;
    } else if (benchmark.ran() && has_false_count(harness, benchmark)) {
      suite.without_count.insert(benchmark.id.name);
    }
  }
  return std::ranges::count_if(benchmarks, [&](const Benchmark& benchmark) {
    return benchmark.ran() && !suite.excluded.contains(benchmark.id.name);
  });
}

}  // namespace

Draft rehearse(Draft draft, Workspace& workspace, Progress& progress) {
  build_what_builds(draft, workspace, progress);
  const Config config = config_of(draft);
  Harness harness(workspace);
  std::size_t ran = 0;
  Strings causes;
  for (DraftSuite& suite : draft.suites) {
    const std::string& name = suite.target.name;
    progress.stage("trying " + name);
    Harness::Listing listing = harness.list(*config.find_suite(name));
    if (!listing.failures.empty()) {
      draft.left_out[name] = "it lists no benchmarks as Google Benchmark does";
      causes.push_back(listing.failures.begin()->second);
    }
    ran += run_each(listing.benchmarks, harness, suite, progress);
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
