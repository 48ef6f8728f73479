#pragma once

#include <string>
#include <string_view>

#include "system/process.hpp"

namespace flopgate {

/// The names that a Google Benchmark executable lists, without whatever else it prints. Throws
/// Error, with a message that reads on from the executable's name, if it fails or is none.
Strings list_names(const Command& executable);

/// The flag that selects the benchmarks of exactly this name.
std::string filter_flag(std::string_view name);

/// How a benchmark executable failed, with the end of what it printed.
std::string explain_failure(const Finished& finished);

}  // namespace flopgate
