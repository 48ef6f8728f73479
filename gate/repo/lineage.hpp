// Lines of commits, oldest first.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "repo/git.hpp"

namespace flopgate {

struct LoggedCommit {
  std::string id;
  std::string subject;  ///< Printable.
  std::int64_t date = 0;
};

/// The commits that `tip` has and `after` lacks.
struct CommitRange {
  std::optional<std::string> after;
  std::string tip;
};

/// The id of a commit. Throws Error if the repository lacks it.
std::string require_commit(const Git& git, const std::string& revision);

/// Reads "REV" or "A..B", where an end that is left out is HEAD.
CommitRange parse_range(const Git& git, const std::string& text);

/// The tip and its first parents within the range; of too many, the latest.
std::vector<LoggedCommit> first_parents(const Git& git, const CommitRange& range,
                                        std::optional<std::size_t> most = {});

/// From `from` to `to`, each a parent of the next, by first parents wherever they lead there. Empty
/// unless `from` is an ancestor of `to`.
std::vector<LoggedCommit> path_between(const Git& git, const std::string& from,
                                       const std::string& to);

/// What a commit's id follows in a link to it, given a remote's URL; empty for a local path.
std::string commit_url_of(std::string_view remote_url);

}  // namespace flopgate
