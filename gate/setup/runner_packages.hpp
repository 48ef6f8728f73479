#pragma once

#include "setup/discovery.hpp"

namespace flopgate {

inline constexpr const char* kBenchmarkPackage = "libbenchmark-dev";

/// What a hosted runner must install to configure a project as this machine did.
struct RunnerPackages {
  Strings names;    ///< Of apt's packages.
  Strings unknown;  ///< Paths that CMake found, and for which no such package is known.
};

/// Asks dpkg, where there is one, who owns the libraries that CMake found. What lies in
/// `own_folder` comes from the project or its build.
RunnerPackages runner_packages(const Discovery& discovery, const fs::path& own_folder);

}  // namespace flopgate
