#pragma once

#include "measure/callgrind_file.hpp"
#include "verdict/benchmark.hpp"

namespace flopgate {

/// Decodes each instruction from its file, and gives the share of one of `iterations`. Throws Error
/// if there is code that it cannot read, since that may hold any number of FLOPs.
Execution weigh_profile(const Profile& profile, double iterations);

}  // namespace flopgate
