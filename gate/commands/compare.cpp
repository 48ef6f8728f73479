#include <future>

#include "commands/outputs.hpp"
#include "evidence/pairing.hpp"
#include "judge/judge.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

struct CompareArguments {
  fs::path base;
  fs::path head;
  std::optional<fs::path> config;
  std::optional<std::string> suite;
  std::optional<double> tolerance;
  std::optional<double> floor_nanoseconds;
  Outputs outputs;
};

std::vector<Benchmark> benchmarks_in(const fs::path& file, const Suite& suite) {
  name_step("reading " + file.string());
  std::vector<Benchmark> benchmarks = read_results(file, suite).benchmarks;
  if (benchmarks.empty()) throw Error("nothing was compared: {} holds no benchmark", file.string());
  for (Benchmark& benchmark : benchmarks) benchmark.id.suite = suite.name;
  return benchmarks;
}

Suite suite_of_files(const std::optional<std::string>& name, const Config& config) {
  if (!name) return config.suites.size() == 1 ? config.suites[0] : Suite();
  if (config.find_suite(*name) == nullptr)
    throw Error("--suite {}: the config has no such suite", *name);
  return *config.find_suite(*name);
}

Evidence evidence_in_files(const CompareArguments& arguments) {
  Config config = arguments.config ? read_config(*arguments.config, *arguments.config) : Config{};
  config.time.tolerance = arguments.tolerance.value_or(config.time.tolerance);
  config.time.floor_nanoseconds =
      arguments.floor_nanoseconds.value_or(config.time.floor_nanoseconds);
  bool asks_for_counts = false;
  for (Rule& rule : config.rules) {
    asks_for_counts |= std::exchange(rule.executed, {}).has_value();
    asks_for_counts |= std::exchange(rule.instruction_tolerance, {}).has_value();
    asks_for_counts |= std::exchange(rule.memory_tolerance, {}).has_value();
  }
  Evidence evidence;
  evidence.base.description = arguments.base;
  evidence.head.description = arguments.head;
  evidence.strict = arguments.outputs.is_strict();
  if (asks_for_counts)
    evidence.notes.emplace_back(
        "memory and executed counts need the executables: run flopgate check");
  evidence.notes.emplace_back(
      "unpaired files are weaker evidence: the machine may have changed between the two runs, and "
      "their repetitions cannot show that. flopgate check measures in pairs.");
  const Sides& sides = evidence.sides = {.base = {config}, .head = {config}, .are_files = true};

  const Suite suite = suite_of_files(arguments.suite, config);
  auto head = std::async(benchmarks_in, arguments.head, suite);
  std::vector<Benchmark> base = benchmarks_in(arguments.base, suite);
  name_step("comparing the files");
  BenchmarkPairs pairs = pair_up(std::move(base), head.get(), sides);
  std::erase_if(pairs, [](const BenchmarkPair& pair) { return !pair.policy.selected; });
  evidence.benchmarks =
      with_risk(pair_by_label(std::move(pairs), sides), config.time.false_alarm_rate);
  return evidence;
}

const Subcommand kCompare("compare", "Judge two files of results", [](CLI::App& command) {
  const auto arguments = std::make_shared<CompareArguments>();
  command.add_option("base", arguments->base, "The results before")->type_name("FILE")->required();
  command.add_option("head", arguments->head, "The results after")->type_name("FILE")->required();
  add_parsed_option(command, "--tolerance", "PERCENT", arguments->tolerance, parse_percent,
                    "How much slower a benchmark may be [5%]");
  add_parsed_option(command, "--floor", "TIME", arguments->floor_nanoseconds, parse_nanoseconds,
                    "A difference that is too small to matter, such as 0.5ns");
  CLI::Option* config = add_text_option(command, "--config", "FILE", arguments->config,
                                        "A flopgate.toml whose rules apply to both files");
  add_text_option(command, "--suite", "NAME", arguments->suite,
                  "The suite of that config they come from")
      ->needs(config);
  arguments->outputs.add_options(command);
  return [arguments] {
    return arguments->outputs.deliver(
        [&] { return judge(evidence_in_files(*arguments)); },
        {arguments->base, arguments->head, arguments->config.value_or("")});
  };
});

}  // namespace
}  // namespace flopgate
