#pragma once

#include <vector>

#include "pipeline/trial.hpp"
#include "verdict/calibrated.hpp"

namespace flopgate {

/// Builds the head twice, as a check builds its two sides, and times one build against the other.
std::vector<Calibrated> run_calibrate(Scope scope, double seconds_each);

}  // namespace flopgate
