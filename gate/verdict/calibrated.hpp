#pragma once

#include <optional>
#include <string>

#include "verdict/benchmark.hpp"

namespace flopgate {

/// What this machine can hold one benchmark to.
struct Calibrated {
  BenchmarkId id;
  std::string method;
  std::optional<double> tolerance;  ///< Absent if it cannot hold even 100%.
  double seconds = 0;               ///< To clear nine in ten clean changes at that tolerance.
  double current_tolerance = 0;
};

}  // namespace flopgate
