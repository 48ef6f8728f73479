#include "pipeline/compare.hpp"

#include <algorithm>
#include <future>

#include "measure/result_file.hpp"
#include "pipeline/read_side.hpp"
#include "system/progress.hpp"
#include "text/error.hpp"
#include "text/shell.hpp"
#include "verdict/judge.hpp"
#include "verdict/next_steps.hpp"
#include "verdict/pairing.hpp"
#include "verdict/unpaired_readings.hpp"

namespace flopgate {
namespace {

std::vector<Benchmark> read_results(const fs::path& file, const std::string& suite) {
  name_step("reading " + file.string());
  std::vector<Benchmark> benchmarks = parse_joined_results(read_file(file), file.string());
  if (benchmarks.empty()) throw Error("nothing was compared: {} holds no benchmark", file.string());
  for (Benchmark& benchmark : benchmarks) benchmark.id.suite = suite;
  return benchmarks;
}

std::string suite_for(const CompareOptions& options, const Config& config) {
  if (!options.suite) return config.suites.size() == 1 ? config.suites[0].name : "";
  if (config.find_suite(*options.suite) == nullptr) {
    throw Error("--suite {}: the config has no such suite", *options.suite);
  }
  return *options.suite;
}

// Files hold nothing to count.
void drop_executed_counts(Config& config, Report& report) {
  bool was_asked = false;
  for (Rule& rule : config.rules) {
    was_asked = was_asked || rule.executed || rule.instruction_tolerance;
    rule.executed.reset();
    rule.instruction_tolerance.reset();
  }
  if (was_asked)
    report.notes.emplace_back("executed counts need the executables: run flopgate check");
}

}  // namespace

void run_compare(const CompareOptions& options, Report& report) {
  report.base.description = options.base.string();
  report.head.description = options.head.string();
  Config config = options.config ? read_config(*options.config, *options.config) : Config{};
  config.time.tolerance = options.tolerance.value_or(config.time.tolerance);
  config.time.floor_nanoseconds = options.floor_nanoseconds.value_or(config.time.floor_nanoseconds);
  drop_executed_counts(config, report);
  const Sides sides{.base = {config}, .head = {config}, .are_files = true};
  const std::string suite = suite_for(options, config);

  auto head = std::async(read_results, options.head, suite);
  std::vector<Benchmark> base = read_results(options.base, suite);
  name_step("comparing the files");
  std::vector<Subject> subjects = pair_up(std::move(base), head.get(), sides);
  std::erase_if(subjects, [](const Subject& subject) { return !subject.policy.selected; });
  subjects = pair_by_label(std::move(subjects), sides);
  read_unpaired(subjects, sides);

  judge_all(subjects, sides, report);
  add_next_steps_for_files(report,
                           fmt::format("flopgate compare {} {}", shell_word(options.base.string()),
                                       shell_word(options.head.string())));
  report.notes.emplace_back(
      "unpaired files are weaker evidence: the machine may have changed between the two runs, and "
      "their repetitions cannot show that. flopgate check measures in pairs.");
}

}  // namespace flopgate
