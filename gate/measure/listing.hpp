#pragma once

#include <string>
#include <string_view>

#include "system/process.hpp"

namespace flopgate {

struct Names {
  Strings names;
  Usage start_up;  ///< What the program uses without running any benchmark.
};

/// The names that a Google Benchmark executable lists, without whatever else it prints. It may
/// write `result_file`. Throws Error, with a message that reads on from the executable's name, if
/// it fails or is none.
Names list_names(Command executable, const fs::path& result_file);

/// The flag that selects the benchmarks of exactly this name.
std::string filter_flag(std::string_view name);

/// Whether a benchmark executable failed by a fault of the machine.
bool blames_machine(const Finished& finished);

/// How a benchmark executable failed, with the end of what it printed.
std::string explain_failure(const Finished& finished);

}  // namespace flopgate
