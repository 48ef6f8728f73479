#pragma once

#include "pipeline/trial.hpp"

namespace flopgate {

struct CheckOptions {
  Scope scope;
  bool against_stored = false;
};

/// Builds, measures and judges, filling in `report`. If it throws, the report holds what was known.
void run_check(const CheckOptions& options, Report& report);

}  // namespace flopgate
