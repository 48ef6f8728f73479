#pragma once

#include <vector>

#include "repo/workspace.hpp"
#include "system/progress.hpp"
#include "verdict/model_subject.hpp"

namespace flopgate {

/// Runs each side's calculator in its built checkout. The base's shows which components the head no
/// longer claims, and which were wrong already.
void run_claims(std::vector<ModelSubject>& subjects, const Workspace& base, const Workspace& head,
                Progress& progress);

}  // namespace flopgate
