#pragma once

#include "repo/workspace.hpp"
#include "setup/draft.hpp"

namespace flopgate {

/// Builds a draft and runs each benchmark. Returns it without what would keep a check from judging:
/// programs that do not build or list, benchmarks that fail, counters that are no counts. Throws
/// Error, with the first cause, if nothing would be left.
Draft rehearse(Draft draft, Workspace& workspace, Progress& progress);

}  // namespace flopgate
