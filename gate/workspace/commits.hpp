#pragma once

#include "workspace/git.hpp"

struct git_repository;

namespace flopgate {

/// The commit graph of a repository. Ids are full and hexadecimal.
class Commits {
 public:
  /// Reads through libgit2, or through the git program where libgit2 cannot: in shallow, SHA-256,
  /// reftable and some partial clones.
  explicit Commits(const fs::path& root);
  static std::unique_ptr<Commits> open(const fs::path& root) {
    return std::make_unique<Commits>(root);
  }

  /// The commit that a revision names, if the repository has it.
  std::optional<std::string> resolve(const std::string& revision) const;

  /// Nothing if the two have no common ancestor in this repository.
  std::optional<std::string> merge_base(const std::string& a, const std::string& b) const;

  /// As the commit itself records them, even where a shallow clone lacks them.
  Strings parents(const std::string& commit) const;
  std::optional<std::string> first_parent(const std::string& commit) const;

 private:
  Git git_;
  std::shared_ptr<git_repository> library_;  ///< Null where libgit2 cannot read it.
};

// Lines of commits, oldest first.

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
