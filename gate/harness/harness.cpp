#include "harness/harness.hpp"

#include <array>

#include "harness/gbench/gbench.hpp"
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
  command.priority = options.priority;
  command.is_watched = options.is_watched;
  if (options.shares_core) command.time_limit *= 2;
  return command;
}

}  // namespace

std::span<const Harness* const> harnesses() {
  static const std::array all = {
      &google_benchmark(),
  };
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
    if (!finished.ok()) throw Error("it {}", explain_failure(finished, harness));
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
  return any_glob_matches(phrases, lower_case(message));
}

bool skips_for_device(std::string_view message) {
  static const Strings phrases = {"no cuda device*", "no hip device*", "no gpu",
                                  "no gpu:*",        "no gpu found*",  "no gpu available*"};
  return runtime_lacks_device(message) || any_glob_matches(phrases, lower_case(trim(message)));
}

}  // namespace flopgate
