// A configured CMake project, as CMake's file API describes it, and what `init` finds in it.
#pragma once

#include "harness/harness.hpp"

namespace flopgate {

/// Its paths are absolute.
struct CMakeTarget {
  std::string name;
  bool is_executable = false;
  fs::path folder;  ///< Of the CMakeLists.txt that defines it.
  fs::path artifact;
  std::vector<fs::path> sources;
  Strings link_arguments;
  Strings dependencies;  ///< By name.
};

struct CMakeVariable {
  std::string type;  ///< "BOOL", "PATH"...
  std::string value;
  std::string help;
};

struct CMakeProject {
  std::vector<CMakeTarget> targets;  ///< Those outside `all` too.
  std::map<std::string, CMakeVariable> cache;
  std::vector<fs::path> scripts;  ///< The files below the source folder that CMake read.
  std::string generator;
  bool is_multi_config = false;
};

/// Makes the next configuration of this build folder describe itself.
void request_description(const fs::path& build_folder);

/// Reads that description. Throws Error if there is none.
CMakeProject read_description(const fs::path& build_folder);

/// The library whose programs `init` looks for: the default harness's.
inline const LibrarySigns kLibrary = harnesses().front()->library();

struct BenchmarkTarget {
  std::string name;
  std::string executable;  ///< As flopgate.toml spells it.
  std::string harness;     ///< Empty for the default.
  std::string keys;        ///< Lines of its suite, in place of `executable`.

  /// Its [[suite]].
  std::string text() const;
};

/// The harness whose benchmarks one of these files has: empty for the default, or else nothing.
std::optional<std::string> harness_in(const std::vector<fs::path>& sources);

/// A built file as flopgate.toml spells it; nothing if it lies in neither folder.
std::optional<std::string> spell_executable(const fs::path& file, const fs::path& build,
                                            const fs::path& checkout);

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
