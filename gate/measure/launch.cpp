#include "measure/launch.hpp"

#include "measure/listing.hpp"
#include "measure/missing_device.hpp"
#include "measure/result_file.hpp"

namespace flopgate {
namespace {

double warm_up_of(const Benchmark& benchmark, const LaunchOptions& options) {
  const bool is_fixed = declared(benchmark.listed_name, "iterations") && !options.forces_warm_up;
  // The library itself heeds MinWarmUpTime only beside MinTime. The name has three decimals.
  const std::optional<double> own = declared(benchmark.listed_name, "min_warmup_time");
  return std::max(is_fixed ? 0 : options.warm_up_seconds, own ? std::max(*own, 0.0005) : 0);
}

Command prepare_launch(const Harness& harness, const Benchmark& benchmark,
                       const LaunchOptions& options) {
  fs::remove(harness.result_file());
  Command command = harness.command_for(benchmark.id);
  command.arguments.insert(
      command.arguments.end(),
      {filter_flag(benchmark.listed_name), "--benchmark_out=" + harness.result_file().string(),
       "--benchmark_out_format=json", "--benchmark_format=console",
       "--benchmark_report_aggregates_only=false",
       // A bare number: versions before 1.8 take no unit.
       fmt::format("--benchmark_min_time={:.9f}", options.min_seconds),
       "--benchmark_repetitions=1"});
  command.arguments.insert(command.arguments.begin(), options.wrapper.begin(),
                           options.wrapper.end());
  // As a variable, because versions before 1.6.2 would refuse the flag.
  command.environment["BENCHMARK_MIN_WARMUP_TIME"] =
      fmt::format("{:.9f}", warm_up_of(benchmark, options));
  command.environment["FLOPGATE_PADDING"] = std::string(options.padding, '.');
  command.core = options.core;
  command.priority = options.priority;
  command.is_watched = options.is_watched;
  command.drops_middle = true;
  if (options.shares_core) command.time_limit *= 2;
  return command;
}

Launched read_own_result(const Benchmark& benchmark, const fs::path& file, const Usage& usage) {
  if (!fs::exists(file) || fs::is_empty(file)) {
    throw Error(
        "the executable lists it, but wrote no result for it: it ended early, or its main sets "
        "--benchmark_out or the filter in code");
  }
  std::string text = read_file(file);
  if (!trim(text).starts_with('{')) {
    throw Error(
        "its result file is no JSON, as its main sets a file reporter or --benchmark_out_format "
        "in code; use benchmark::JSONReporter, or none");
  }
  std::vector<Benchmark> all = parse_results(std::move(text), "its result file");
  for (Benchmark& found : all) {
    if (found.listed_name == benchmark.listed_name &&
        found.id.occurrence == benchmark.listed_occurrence) {
      return {std::move(found.result), usage, all.size()};
    }
  }
  throw Error("the executable lists it, but its result file lacks it");
}

}  // namespace

Launch::Launch(const Harness& harness, const Benchmark& benchmark, const LaunchOptions& options)
    : benchmark_(benchmark),
      result_file_(harness.result_file()),
      process_(prepare_launch(harness, benchmark, options)) {}

Launched Launch::finish() {
  Finished finished = process_.wait();
  try {
    if (finished.ok()) return read_own_result(benchmark_, result_file_, finished.usage);

    throw Error("it {}", explain_failure(finished));
  } catch (const Error& error) {
    require_disk_space(result_file_.parent_path());
    const bool lacks_device = !finished.timed_out && runtime_lacks_device(error.what());
    return {{.outcome = lacks_device ? Outcome::kNoDevice : Outcome::kFailed,
             .message = error.what(),
             .blames_machine = !finished.ok() && blames_machine(finished)},
            finished.usage};
  }
}

}  // namespace flopgate
