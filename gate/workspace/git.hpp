#pragma once

#include "os/process.hpp"

namespace flopgate {

/// The git program, for what libgit2 cannot do in every checkout: status and work trees. It runs no
/// hook and takes no lock on the user's index.
struct Git {
  fs::path folder;
  Environment extra_environment;

  /// Its standard output. Throws Error with git's own message if it fails.
  std::string output(const Strings& arguments, std::string input = "") const;

  /// Its output without the final line feed, or nothing if it fails.
  std::optional<std::string> answer(const Strings& arguments) const;

  /// The id of the object that a revision names, or nothing.
  std::optional<std::string> resolve(const std::string& revision) const;

  /// Runs a quiet `git fetch` of no tags and no submodules, which keeps what FETCH_HEAD names.
  void fetch(const Strings& arguments) const;

  /// The absolute path that `git rev-parse` gives for a question such as --git-common-dir.
  fs::path path(const std::string& question) const;
};

/// The root of the working tree that holds `folder`. Throws Error if none does.
fs::path find_repository(const fs::path& folder);

/// This process's environment without the variables, set in hooks, that aim git at one repository.
Environment environment_without_git();

/// The same git, sending a `login`, "USER:PASSWORD", to `server_url` alone, in place of any header
/// configured for it. It travels in git's environment: never on a command line or in a file.
Git with_login(Git git, const std::string& server_url, const std::string& login);

/// Fetches from `origin` what a clone lacks, and no more. No clone loses history by it, so a
/// complete one stays complete. A fetch that fails throws Error with git's message.
class Remote {
 public:
  explicit Remote(Git git);

  const Git& git() const { return git_; }

  /// Whether the clone has this commit already.
  bool has(const std::string& commit) const;

  void fetch_commit(const std::string& commit) const;
  bool try_fetch_commit(const std::string& commit) const;

  /// Its tip as origin has it now, or else as it was last fetched.
  std::string fetch_branch(const std::string& name) const;

  /// Whatever a full commit id, a tag, a branch or any of NAME~N needs, if it names nothing yet.
  /// Returns what it is called here: a branch that only origin has is origin/BRANCH.
  std::string fetch_revision(const std::string& revision) const;

  /// Gives a shallow clone at least `depth` generations of these commits.
  void deepen(const Strings& commits, std::size_t depth) const;

  /// As a complete clone would find it; nothing if the histories are unrelated.
  std::optional<std::string> merge_base(const std::string& a, const std::string& b) const;

  /// Nothing if origin does not answer.
  std::optional<std::string> default_branch() const;

 private:
  std::string fetch_tag_or_branch(const std::string& name) const;
  void fetch_ref(const std::string& ref, const std::string& copy) const;
  bool is_shallow() const;
  Strings cut_ends(const std::string& range) const;
  std::size_t count(const Strings& revisions) const;
  void fetch(const Strings& wanted, std::size_t depth) const;

  Git git_;
};

}  // namespace flopgate
