#pragma once

#include <optional>

#include "system/files.hpp"

namespace flopgate {

/// The cores' worth of CPU time that this process's control groups allow, if they limit it. `root`
/// is where /proc and /sys are found.
std::optional<double> cpu_quota(const fs::path& root = "/");

}  // namespace flopgate
