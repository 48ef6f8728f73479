#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "config/config.hpp"
#include "repo/workspace.hpp"
#include "system/process.hpp"
#include "verdict/benchmark.hpp"

namespace flopgate {

/// The benchmark executables of one built commit.
class Harness {
 public:
  explicit Harness(const Workspace& workspace) : workspace_(workspace) {}

  /// Finds a suite's executables and asks each for its benchmarks. Throws Error if one is missing,
  /// fails, or is no Google Benchmark.
  std::vector<Benchmark> list(const Suite& suite);

  /// Starts the executable of a listed benchmark, with its suite's arguments and environment.
  const Command& command_for(const BenchmarkId& id) const;

  /// Where a launch writes its results.
  fs::path result_file() const { return workspace_.folder() / "result.json"; }

 private:
  const Workspace& workspace_;
  std::map<std::pair<std::string, std::string>, Command> commands_;
};

}  // namespace flopgate
