#pragma once

#include <vector>

#include "measure/survey.hpp"
#include "verdict/calibrated.hpp"

namespace flopgate {

/// Times each subject against itself for about `seconds_each`, and finds the smallest tolerance
/// that a check could hold in that time. Throws Error if a benchmark fails.
std::vector<Calibrated> calibrate(std::vector<Subject>& subjects, const Sides& sides,
                                  const Harnesses& harnesses, double seconds_each,
                                  Progress& progress);

}  // namespace flopgate
