// The first flopgate.toml of a project.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "setup/benchmark_targets.hpp"

namespace flopgate {

struct DraftSuite {
  BenchmarkTarget target;
  std::map<std::string, std::string> excluded;  ///< Why, by the benchmark's name.
  std::set<std::string> without_count;          ///< Benchmarks whose `flops` counter is no count.
};

struct Draft {
  std::string source_folder = ".";
  Strings cmake_arguments;
  bool is_multi_config = false;
  std::vector<DraftSuite> suites;
  std::map<std::string, std::string> left_out;  ///< Why, by the target's name.

  std::string configure_command() const;
  std::string build_command(const Strings& targets) const;

  /// With comments that explain it.
  std::string text() const;
};

}  // namespace flopgate
