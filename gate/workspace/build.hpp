#pragma once

#include <string>

#include "config/config.hpp"
#include "os/progress.hpp"
#include "workspace/checkout.hpp"
#include "workspace/workspace.hpp"

namespace flopgate {

/// The commit's build commands failed, and nothing shows that the machine is to blame.
class BuildFailure : public Error {
 public:
  BuildFailure(const std::string& message, bool has_timed_out)
      : Error("{}", message), timed_out(has_timed_out) {}

  bool timed_out;
};

enum class BuildMode {
  kOnce,      ///< For the head, whose failure excuses nothing and is usually a typo.
  kRetrying,  ///< A failure is believed only once it repeats with nothing from the cache.
  kAfresh,    ///< The same, for a build whose programs have failed: it starts without the cache.
};

/// Runs a commit's build commands, on top of the last build where that cannot change the result.
/// Throws BuildFailure or MachineFault, with the end of the log and where the rest is.
void build(const Workspace& workspace, const Config& config, BuildMode mode, Progress& progress);

/// While a build's files are moved about, it must not be built upon. A check that is killed then
/// leaves it so.
class SuspendedBuild {
 public:
  explicit SuspendedBuild(Workspace workspace);

  /// Call it once every file is back.
  void resume() const;

 private:
  Workspace workspace_;
  std::optional<std::string> inputs_;  // of the recipe, if the outputs were still the build's own
};

// staleness.cpp: when an earlier build may be built upon.

/// Whether a build tool that tracks includes notices all of these changes: edits of sources and
/// headers, and anything done to documents and baselines. A new, deleted or other file may change
/// what a glob finds, which header wins, or what a script generates.
bool only_edits_sources(const Changes& changes);

/// Identifies the processor, and the compilers and other programs that these commands may use.
std::string toolchain_of(const Strings& commands, const Environment& environment);

/// What a build in `build_folder` depends on besides its sources, `toolchain` included.
std::string recipe_of(const Strings& commands, const Environment& environment,
                      const std::string& toolchain, const fs::path& build_folder);

/// Whether CMake made all of this build, and so knows which headers and flags each object depends
/// on.
bool tracks_dependencies(const fs::path& build_folder);

}  // namespace flopgate
