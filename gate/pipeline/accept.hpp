#pragma once

#include <optional>

#include "pipeline/trial.hpp"

namespace flopgate {

struct AcceptOptions {
  Scope scope;
  bool timings = false;
  std::optional<Allowance> slower;
  std::string reason;
  std::optional<std::string> reference;  ///< A revision.
};

struct Accepted {
  Strings files;  ///< Those that were rewritten.
  Report report;  ///< The counts and removals, as a check now judges them.
};

/// Rewrites baselines/ to match the working tree. Throws Error, having written nothing, if a
/// benchmark, a formula or a claim is in error.
Accepted run_accept(const AcceptOptions& options);

}  // namespace flopgate
