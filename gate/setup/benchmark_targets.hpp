#pragma once

#include <string>
#include <vector>

#include "harness/harness.hpp"
#include "setup/cmake_project.hpp"

namespace flopgate {

/// The library whose programs `init` looks for: the default harness's.
inline const LibrarySigns kLibrary = harnesses().front()->library();

struct BenchmarkTarget {
  std::string name;
  std::string executable;  ///< As flopgate.toml spells it.
};

struct BenchmarkTargets {
  std::vector<BenchmarkTarget> own;  ///< By name.
  Strings of_dependencies;
  Strings built_elsewhere;  ///< Base and head would share one file.
  bool builds_the_library = false;
};

struct ProjectFolders {
  fs::path repository;
  fs::path checkout;  ///< The copy of it that CMake was given.
  fs::path build;
};

/// The executables that link that library, by themselves or through a library.
BenchmarkTargets find_benchmark_targets(const CMakeProject& project, const ProjectFolders& folders);

/// Whether a folder, given from the repository's root, holds somebody else's project.
bool is_third_party(const fs::path& repository, const fs::path& folder);

}  // namespace flopgate
