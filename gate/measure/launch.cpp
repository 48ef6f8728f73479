#include "measure/launch.hpp"

#include "measure/listing.hpp"
#include "measure/missing_device.hpp"
#include "measure/result_file.hpp"

namespace flopgate {
namespace {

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
  command.environment["BENCHMARK_MIN_WARMUP_TIME"] = fmt::format("{:.9f}", options.warm_up_seconds);
  command.environment["FLOPGATE_PADDING"] = std::string(options.padding, '.');
  command.core = options.core;
  command.priority = options.priority;
  command.counts_threads = options.counts_threads;
  if (options.shares_core) command.time_limit *= 2;
  return command;
}

// Google Benchmark greets on standard error, and that explains no failure.
std::string without_greeting(const std::string& err) {
  Strings lines = split(err, '\n');
  std::erase_if(lines, [](const std::string& line) {
    const bool is_date = line.size() <= 25 && all_digits(line.substr(0, 4)) && contains(line, "-");
    return is_date || line.starts_with("Running /") || line.starts_with("Run on (") ||
           line.starts_with("CPU Caches:") || line.starts_with("  L") ||
           line.starts_with("Load Average:") || line.starts_with("***WARNING***") ||
           line.starts_with("Value passed to --benchmark_min_time");
  });
  return join(lines, "\n");
}

Launched read_own_result(const Benchmark& benchmark, const fs::path& file, const Usage& usage) {
  if (!fs::exists(file) || fs::is_empty(file)) {
    throw Error("the executable lists it, but wrote no result for it");
  }
  std::vector<Benchmark> all = parse_results(read_file(file), "its result file");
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
    finished.err = without_greeting(finished.err);
    throw Error("it {}", explain_failure(finished));
  } catch (const Error& error) {
    const bool lacks_device = !finished.timed_out && runtime_lacks_device(error.what());
    return {
        {.outcome = lacks_device ? Outcome::kNoDevice : Outcome::kFailed, .message = error.what()},
        finished.usage};
  }
}

}  // namespace flopgate
