#pragma once

#include <string>
#include <vector>

#include "verdict/calibrated.hpp"

namespace flopgate {

/// Rules to paste at the end of flopgate.toml, with the findings as comments. Benchmarks that no
/// rule can tell apart get the largest of their tolerances.
std::string render_calibration(const std::vector<Calibrated>& results, const std::string& machine);

}  // namespace flopgate
