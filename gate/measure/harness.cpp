#include "measure/harness.hpp"

#include "measure/listing.hpp"
#include "measure/missing_device.hpp"
#include "repo/executables.hpp"
#include "system/machine.hpp"
#include "text/printable.hpp"

namespace flopgate {

Harness::Listing Harness::list(const Suite& suite) {
  Command command{.folder = workspace_.checkout(),
                  .environment = workspace_.environment(suite.env),
                  .time_limit = suite.timeout_seconds};
  command.environment["LC_ALL"] = "C";
  // OpenMP heeds affinity but not a quota, past which all threads are stopped for long spells.
  if (const std::size_t cores = usable_cores(); cores < allowed_cores().size()) {
    command.environment.emplace("OMP_NUM_THREADS", std::to_string(cores));
  }
  command.arguments.emplace_back();
  for (const std::string& argument : suite.args) {
    command.arguments.push_back(expand_plain(argument, workspace_.placeholders()));
  }

  Listing listing;
  const Executables executables = find_executables(workspace_, suite);
  for (const std::string& name : executables.missing) {
    listing.failures[name] = fmt::format("suite {}: the build left no executable {} (in {})",
                                         suite.name, name, workspace_.folder().string());
  }
  for (const auto& [name, path] : executables.found) {
    command.arguments[0] = path;
    start_ups_[{suite.name, printable(name)}] = {};
    commands_[{suite.name, printable(name)}] = command;
    files_[fs::canonical(path)] = fs::last_write_time(path);
    std::map<std::string, int> seen;
    try {
      const Names found = list_names(command, result_file());
      start_ups_[{suite.name, printable(name)}] = found.start_up;
      for (const std::string& listed : found.names) {
        listing.benchmarks.push_back(
            {{suite.name, printable(name), printable(listed)}, listed, ++seen[listed]});
      }
    } catch (const Error& error) {
      (runtime_lacks_device(error.what()) ? listing.without_device : listing.failures)[name] =
          fmt::format("suite {}: {} {}", suite.name, name, error.what());
    }
  }
  if (!listing.failures.empty()) require_disk_space(workspace_.folder());
  number_occurrences(listing.benchmarks);
  return listing;
}

const Command& Harness::command_for(const BenchmarkId& id) const {
  return commands_.at({id.suite, id.executable});
}

}  // namespace flopgate
