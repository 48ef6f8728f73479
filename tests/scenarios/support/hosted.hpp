#pragma once

#include "scenarios/support/git_server.hpp"
#include "scenarios/support/project.hpp"

/// A project with a server, and a workflow job that checks it out as actions/checkout does.
class Hosted {
 public:
  Hosted();

  Project author;
  GitServer server;
  Project job{"job"};

  /// The commit that a revision names for the author.
  std::string id(const std::string& revision) const;

  /// Commits a file on the author's current branch, and returns the commit.
  std::string commit(const std::string& path, const std::string& text) const;

  /// Makes the server equal to the author's repository. The author's other repositories, `names`
  /// in Project::outside, are published beside it.
  void publish(const Strings& names = {}) const;

  /// Publishes the test merge of a branch into `base`, and starts a pull_request job on it.
  /// `stale_base` is what the event gives as base.sha.
  void pull_request(const std::string& branch, const std::string& base = "main",
                    const std::string& stale_base = "");

  /// Publishes, and starts a job on `commit`. `fields` are members of the event's JSON object.
  void start(const std::string& event, const std::string& ref, const std::string& commit,
             const std::string& fields);

  /// Replaces the job's repository by a depth-1 fetch of one commit, with its submodules.
  void check_out(const std::string& commit) const;
  std::string fetch_options;  ///< More for that fetch.

  /// Runs `flopgate fetch` in a step that has the token.
  Answer fetch(const Strings& arguments = {}) const;
};
