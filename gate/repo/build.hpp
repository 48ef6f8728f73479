#pragma once

#include "config/config.hpp"
#include "repo/workspace.hpp"
#include "system/progress.hpp"

namespace flopgate {

/// Runs a commit's build commands, on top of the last build where that cannot change the result.
/// Throws Error with the end of the log, and where the rest is, if they fail.
void build(Workspace& workspace, const Config& config, Progress& progress);

}  // namespace flopgate
