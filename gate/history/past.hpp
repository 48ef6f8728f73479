#pragma once

#include "history/history.hpp"
#include "stages/stages.hpp"

namespace flopgate {

/// What the notes say of a range, or of all first parents up to a commit, by default HEAD. Why
/// there is nothing to show is in its errors.
History run_history(const std::optional<std::string>& range, const Scope& scope);

/// The evidence with each benchmark's recorded times. Whatever is wrong with the notes, nothing
/// else in it changes.
Evidence with_trends(Evidence evidence);

/// Fetches origin's notes, and the commits that trends and the record of a push look back at.
/// Returns warnings: a check can do without all of it.
Strings fetch_past(const fs::path& root, Clone& clone, const Revisions& revisions);

}  // namespace flopgate
