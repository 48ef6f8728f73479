#pragma once

#include "pipeline/trial.hpp"

namespace flopgate {

/// The part of a check's false-alarm rate that is left for base against head.
double risk_left_by_drift(const Trial& trial);

/// Builds the trial's reference, if it has one, times the head against it, and adds a check for
/// each benchmark that both have. The trial's own timing comes first.
void check_drift(Trial& trial, Report& report, Progress& progress);

}  // namespace flopgate
