#pragma once

#include "config/config.hpp"
#include "repo/workspace.hpp"
#include "system/progress.hpp"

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
void build(Workspace& workspace, const Config& config, BuildMode mode, Progress& progress);

}  // namespace flopgate
