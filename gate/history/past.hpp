// Recording commits, and reading what was recorded.
#pragma once

#include "history/history.hpp"
#include "history/notes.hpp"
#include "stages/stages.hpp"

namespace flopgate {

/// What the notes say of a range, or of all first parents up to a commit, by default HEAD. If it
/// throws, `history` holds what was read until then.
void run_history(History& history, const std::optional<std::string>& range, const Scope& scope,
                 const HistoryFilter& filter);

/// The evidence with each benchmark's recorded times, and the commits that hold its drift. Whatever
/// is wrong with the notes, nothing else in it changes.
Evidence with_trends(Evidence evidence);

/// Fetches origin's notes, and the commits that trends and the record of a push look back at.
/// Returns warnings: a check can do without all of it.
Strings fetch_past(const fs::path& root, Clone& clone, const Revisions& revisions);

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

struct ImportOptions {
  /// Files of results, or folders of COMMIT.json and COMMIT/ANY.json. A file may name its own
  /// commit instead.
  std::vector<fs::path> paths;
  std::optional<std::string> commit;  ///< Of the files that are named directly.
  std::optional<std::string> suite;
  std::optional<std::string> machine;     ///< In place of what the files say of theirs.
  std::optional<std::string> commit_key;  ///< Of a file's context, in place of the usual ones.
  Strings keys;                           ///< Globs on more keys that belong to the toolchain.
  bool replaces = false;                  ///< Whether its commits lose their earlier imports.
  bool skips_bad = false;
};

/// Stores a record of each file, or none if one cannot be read.
void run_import(const ImportOptions& options, const Say& say);

/// Removes the records of one import, by the id that it printed, or of "all".
void undo_import(const std::string& import, const Say& say);

}  // namespace flopgate
