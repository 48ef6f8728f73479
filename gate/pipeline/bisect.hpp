#pragma once

#include <optional>
#include <string>

#include "pipeline/scope.hpp"
#include "verdict/bisection.hpp"

namespace flopgate {

struct BisectOptions {
  std::string good;
  std::string bad;
  Scope scope;
  bool follows_time = true;
  bool follows_flops = true;        ///< Which come first, if both have changed.
  std::optional<double> tolerance;  ///< For time, in place of the policy's.
};

/// Fills in `bisection` as it goes, so that it holds the steps taken if Error is thrown.
void run_bisect(const BisectOptions& options, Bisection& bisection);

}  // namespace flopgate
