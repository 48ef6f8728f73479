#include "harness/harness.hpp"

#include <array>
#include <cmath>
#include <csignal>

#include "text/glob.hpp"
#include "workspace/secrets.hpp"

namespace flopgate {
namespace {

Command command_for(const Launch& launch) {
  const LaunchOptions& options = launch.options;
  Command command = launch.program().harness->command(launch);
  command.arguments.insert(command.arguments.begin(), options.wrapper.begin(),
                           options.wrapper.end());
  command.environment["FLOPGATE_PADDING"] = std::string(options.padding, '.');
  command.core = options.core;
  command.shares_core = options.shares_core;
  command.priority = options.priority;
  command.is_watched = options.is_watched;
  if (options.shares_core) command.time_limit *= 2;
  return command;
}

}  // namespace

std::span<const Harness* const> harnesses() {
  // Each folder defines the function that is named here.
#define FLOPGATE_HARNESS(get) \
  [] {                        \
    const Harness& get();     \
    return &get();            \
  }()
  static const std::array all = {
      FLOPGATE_HARNESS(google_benchmark),  FLOPGATE_HARNESS(pytest_harness),
      FLOPGATE_HARNESS(python_harness),    FLOPGATE_HARNESS(catch2_harness),
      FLOPGATE_HARNESS(criterion_harness), FLOPGATE_HARNESS(nvbench_harness),
      FLOPGATE_HARNESS(command_harness),
  };
#undef FLOPGATE_HARNESS
  return all;
}

const Harness& harness_of(const Suite& suite) {
  Strings names;
  for (const Harness* harness : harnesses()) {
    if (suite.harness.empty() || suite.harness == harness->name()) return *harness;
    names.emplace_back(harness->name());
  }
  suite.table->fail("harness",
                    fmt::format("\"{}\" is none of {}", suite.harness, join(names, ", ")));
}

ResultFile read_results(const fs::path& path, const Suite& suite) {
  ResultSource source{path, fs::is_directory(path) ? "" : read_file(path)};
  const auto knows = [&](const Harness* harness) { return harness->recognises(source); };
  const auto found =
      suite.harness.empty() ? std::ranges::find_if(harnesses(), knows) : harnesses().end();
  const Harness& harness = found != harnesses().end() ? **found : harness_of(suite);
  if (fs::is_directory(path) && !knows(&harness)) throw Error("{} is a folder", path.string());
  ResultFile results = harness.read_file(std::move(source), suite);
  number_occurrences(results.benchmarks);
  if (results.machine.empty()) results.machine = "an unnamed machine";
  return results;
}

void validate_keys(const Suite& suite, const Strings& own) {
  Strings keys = kSuiteKeys;
  keys.emplace_back("command");
  append(keys, own);
  suite.table->allow_only(keys);
  if (!suite.command.empty() && !suite.executables.empty())
    suite.table->fail("command", "give it or executable, not both");
  if (suite.command.empty() && suite.executables.empty() &&
      harness_of(suite).default_command().empty())
    suite.table->fail("command", "a suite needs it, or an executable");
}

Finished run_to_list(const Command& command, const Harness& harness) {
  Finished finished = run(command);
  if (finished.ok()) return finished;
  if (machine_fault_in(finished, harness.last_words(finished))) finished = run(command);
  if (finished.ok()) return finished;
  if (const auto fault = machine_fault_in(finished, harness.last_words(finished)))
    throw MachineFault("{} cannot list its benchmarks: {}", command.arguments[0], *fault);
  throw Error("{}", explain_failure(finished, harness));
}

fs::path launch_file(const Program& program, const LaunchOptions& options, std::string_view name) {
  return program.scratch / fmt::format("{}-{}", options.core.value_or(0), name);
}

fs::path fresh_launch_file(const Program& program, const LaunchOptions& options,
                           std::string_view name) {
  fs::path path = launch_file(program, options, name);
  remove_tree(path);
  return path;
}

Benchmark found_case(const std::string& name, Result result) {
  for (const Run& run : result.runs) {
    if (result.outcome != Outcome::kRan ||
        (run.real_nanoseconds > 0 && std::isfinite(run.real_nanoseconds)))
      continue;
    result.outcome = Outcome::kErrored;
    result.message = fmt::format("its time is {}", run.real_nanoseconds);
  }
  if (result.outcome != Outcome::kRan) result.runs.clear();
  const bool gave_up = result.outcome == Outcome::kSkipped || result.outcome == Outcome::kErrored;
  if (gave_up && skips_for_device(result.message)) result.outcome = Outcome::kNoDevice;
  result.message = printable_lines(result.message);
  return {.id = {.name = printable(name)},
          .listed_name = name,
          .result = std::move(result),
          .clock = Clock::kItsOwn};
}

Result timed(double nanoseconds) {
  return {.outcome = Outcome::kRan, .runs = {{nanoseconds, nanoseconds}}};
}

Launched results_for(const Launch& launch, std::vector<Benchmark> found) {
  std::map<std::string, std::vector<Result*>> by_name;
  for (Benchmark& benchmark : found) by_name[benchmark.listed_name].push_back(&benchmark.result);
  Launched launched{.cases_run = found.size()};
  for (const Benchmark* wanted : launch.cases) {
    const std::vector<Result*>& named = by_name[wanted->listed_name];
    launched.results.push_back(
        std::ssize(named) >= wanted->listed_occurrence
            ? *named[wanted->listed_occurrence - 1]
            : Result{
                  .outcome = Outcome::kFailed,
                  .message = "the program listed it, but gave no result for it in a later launch"});
  }
  return launched;
}

Config read_config(const fs::path& path, const std::string& name) {
  constexpr std::uint64_t kLargestConfig = 1 << 20;
  Config config = parse_config(read_file(path, kLargestConfig), name);
  for (const Suite& suite : config.suites) harness_of(suite).validate(suite);
  return config;
}

Environment environment_for_commits() {
  Strings flags;
  for (const Harness* harness : harnesses()) append(flags, harness->flag_variables());
  return sanitized_env(flags);
}

std::string Harness::last_words(const Finished& finished) const {
  return last_lines(trim(finished.err).empty() ? finished.out : finished.err, 5);
}

std::string explain_failure(const Finished& finished, const Harness& harness) {
  const std::string said = harness.last_words(finished);
  return fmt::format("{}{}{}{}{}", finished.failure,
                     finished.was_killed ? ", as happens when memory runs out" : "",
                     finished.timed_out ? "; if it needs longer, raise its suite's timeout" : "",
                     said.empty() ? "" : "\n", said);
}

RunningLaunch::RunningLaunch(Launch launch)
    : launch_(std::move(launch)), process_(command_for(launch_)) {}

Launched RunningLaunch::finish() {
  const Finished finished = process_.wait();
  const Harness& harness = *launch_.program().harness;
  Launched launched;
  try {
    if (!finished.ok() && !harness.explains_status(finished.exit_status))
      throw Error("it {}", explain_failure(finished, harness));
    launched = harness.read(launch_, finished);
  } catch (const Error& error) {
    require_disk_space(launch_.program().scratch);
    const bool lacks_device = !finished.timed_out && runtime_lacks_device(error.what());
    launched.results.assign(
        launch_.cases.size(),
        {.outcome = lacks_device ? Outcome::kNoDevice : Outcome::kFailed,
         .message = error.what(),
         .blames_machine =
             !finished.ok() && machine_fault_in(finished, harness.last_words(finished))});
  }
  launched.usage = finished.usage;
  return launched;
}

bool runtime_lacks_device(std::string_view message) {
  static const Strings phrases = {"*no cuda-capable device is detected*",
                                  "*cuda driver version is insufficient*",
                                  "*cuda driver is a stub library*",
                                  "*cudaerrornodevice*",
                                  "*cudaerrorinsufficientdriver*",
                                  "*cudaerrorstublibrary*",
                                  "*cuda_error_no_device*",
                                  "*cuda_error_stub_library*",
                                  "*no rocm-capable device is detected*",
                                  "*hiperrornodevice*",
                                  "*libcuda.so.1: cannot open shared object file*",
                                  "*libnvidia-ml.so.1: cannot open shared object file*"};
  // A runtime may abort for its device. But libraries also mention it in passing, before any crash.
  return any_glob_matches(phrases, lower_case(message)) &&
         !contains(message, fmt::format("crashed with signal {} ", SIGSEGV));
}

bool skips_for_device(std::string_view message) {
  static const Strings phrases = {"no cuda device*", "no hip device*", "no gpu",
                                  "no gpu:*",        "no gpu found*",  "no gpu available*"};
  return runtime_lacks_device(message) || any_glob_matches(phrases, lower_case(trim(message)));
}

}  // namespace flopgate
