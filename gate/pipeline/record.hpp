#pragma once

#include <optional>
#include <string>

#include "pipeline/scope.hpp"
#include "pipeline/stored_notes.hpp"
#include "repo/lineage.hpp"

namespace flopgate {

struct RecordOptions {
  std::optional<std::string> range;  ///< By default HEAD, or in a workflow what was pushed.
  Scope scope;
  bool again = false;  ///< Whether to measure a range's commits that have a record too.
};

/// Measures each commit beside its parent, oldest first, and stores each record as it is made. A
/// commit that is named alone is measured whatever its note holds.
void run_record(const RecordOptions& options, const Say& say);

/// HEAD, and in a workflow for a push the latest of its other commits; oldest first.
std::vector<LoggedCommit> pushed_commits(const Git& git);

}  // namespace flopgate
