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

  struct Listing {
    std::vector<Benchmark> benchmarks;
    /// By executable: why it is missing, fails or is no Google Benchmark.
    std::map<std::string, std::string> failures;
    /// By executable: how it failed, where it needs a missing GPU even to list its benchmarks.
    std::map<std::string, std::string> without_device;
  };

  /// Finds a suite's executables and asks each for its benchmarks.
  Listing list(const Suite& suite);

  /// Each executable listed so far, with the time at which it had been written.
  const std::map<fs::path, fs::file_time_type>& files() const { return files_; }

  /// Starts the executable of a listed benchmark, with its suite's arguments and environment.
  const Command& command_for(const BenchmarkId& id) const;

  /// What that executable uses before and after its benchmarks.
  const Usage& start_up_of(const BenchmarkId& id) const {
    return start_ups_.at({id.suite, id.executable});
  }

  /// Where a launch writes its results.
  fs::path result_file() const { return workspace_.folder() / "result.json"; }

  /// Where one under callgrind writes its counts.
  fs::path profile_folder() const { return workspace_.folder() / "profile"; }

 private:
  const Workspace& workspace_;
  std::map<std::pair<std::string, std::string>, Usage> start_ups_;
  std::map<std::pair<std::string, std::string>, Command> commands_;
  std::map<fs::path, fs::file_time_type> files_;
};

}  // namespace flopgate
