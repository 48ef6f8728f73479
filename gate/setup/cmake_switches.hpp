#pragma once

#include <functional>
#include <optional>
#include <string>

#include "setup/cmake_project.hpp"

namespace flopgate {

/// Arguments such as -DBUILD_BENCHMARKS=ON, behind which a project may keep benchmarks.
struct Switches {
  Strings likely;    ///< Their name or help speaks of benchmarks.
  Strings possible;  ///< For tests, examples and the like.
};

/// From the options in the cache, and from the variables that the scripts test without declaring.
Switches find_switches(const CMakeProject& project);

/// What configuring a project gave.
struct Configured {
  std::size_t benchmarks = 0;  ///< How many programs.
  Switches offered;
};

/// Configures with these switches. Gives nothing if that fails, or may not be tried any more.
using TrySwitches = std::function<std::optional<Configured>(const Strings&)>;

/// The switches that bring out the most benchmarks, and none that is not needed for that. `plain`
/// is the project without any. Those that are only possible are tried while there is no benchmark.
Strings search_switches(Configured plain, const TrySwitches& configure);

}  // namespace flopgate
