#pragma once

#include <optional>
#include <string>

#include "pipeline/clone.hpp"
#include "pipeline/scope.hpp"
#include "repo/git.hpp"
#include "verdict/history.hpp"

namespace flopgate {

/// What the notes say of a range, or of all first parents up to a commit, by default HEAD. Why
/// there is nothing to show is in its errors.
History run_history(const std::optional<std::string>& range, const Scope& scope);

/// Gives each check of time its recorded past. Whatever is wrong with the notes, nothing else in
/// the report changes.
void add_trends(const Git& git, Report& report);

/// Fetches origin's notes, and the commits that trends and the record of a push look back at.
/// Returns warnings: a check can do without all of it.
Strings fetch_past(const fs::path& root, Clone& clone, const Revisions& revisions);

}  // namespace flopgate
