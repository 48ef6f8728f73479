#pragma once

#include <optional>

#include "system/files.hpp"
#include "verdict/report.hpp"

namespace flopgate {

struct CompareOptions {
  fs::path base;
  fs::path head;
  std::optional<fs::path> config;  ///< A flopgate.toml whose rules serve for both files.
  std::optional<std::string> suite;
  std::optional<double> tolerance;
  std::optional<double> floor_nanoseconds;
};

/// Judges two Google Benchmark files, filling in `report`.
void run_compare(const CompareOptions& options, Report& report);

}  // namespace flopgate
