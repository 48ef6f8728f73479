#include "measure/harness.hpp"

#include "measure/listing.hpp"
#include "text/printable.hpp"

namespace flopgate {

std::vector<Benchmark> Harness::list(const Suite& suite) {
  Command command{.folder = workspace_.checkout(),
                  .environment = workspace_.environment(suite.env),
                  .time_limit = suite.timeout_seconds};
  command.environment["LC_ALL"] = "C";
  command.arguments.emplace_back();
  for (const std::string& argument : suite.args) {
    command.arguments.push_back(expand_plain(argument, workspace_.placeholders()));
  }

  std::vector<Benchmark> benchmarks;
  for (const auto& [name, path] : workspace_.executables_of(suite)) {
    command.arguments[0] = path;
    commands_[{suite.name, printable(name)}] = command;
    std::map<std::string, int> seen;
    try {
      for (const std::string& listed : list_names(command)) {
        benchmarks.push_back(
            {{suite.name, printable(name), printable(listed)}, listed, ++seen[listed]});
      }
    } catch (const Error& error) {
      throw Error("suite {}: {} {}", suite.name, name, error.what());
    }
  }
  number_occurrences(benchmarks);
  return benchmarks;
}

const Command& Harness::command_for(const BenchmarkId& id) const {
  return commands_.at({id.suite, id.executable});
}

}  // namespace flopgate
