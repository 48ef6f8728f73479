#pragma once

#include "setup/cmake_project.hpp"

namespace flopgate {

/// Arguments such as -DBUILD_BENCHMARKS=ON, behind which a project may keep benchmarks.
struct Switches {
  Strings likely;    ///< Their name or help speaks of benchmarks.
  Strings possible;  ///< For tests, examples and the like.
};

/// From the options in the cache, and from the variables that the scripts test without declaring.
Switches find_switches(const CMakeProject& project);

}  // namespace flopgate
