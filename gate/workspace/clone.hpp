#pragma once

#include "forge/forge.hpp"
#include "workspace/commits.hpp"
#include "workspace/sources.hpp"

namespace flopgate {

/// git in `root`, for fetching and pushing. In a CI job it uses the step's token.
Git git_for_origin(const fs::path& root);

/// The CI job's event, unless it is about another repository than the one at `root`.
std::optional<Event> event_about(const fs::path& root);

/// The user's repository, as the source of each side's files. With an event, that decides the base,
/// and whatever the clone lacks is fetched. Without one, nothing ever is.
class Clone {
 public:
  /// `not_sources` and `stage` are those of SourceReader.
  Clone(const fs::path& root, std::optional<Event> event, const std::vector<fs::path>& not_sources,
        const fs::path& stage);

  /// How the working tree differs from HEAD.
  const Strings& changes() const { return changes_; }

  Revisions choose(const RevisionRequest& request) const;

  /// Throws Error unless the clone has this commit, or can fetch it.
  void require(const std::string& commit) const;

  const Remote& origin() const { return origin_; }

  /// The head comes first: a submodule that it leaves empty is not fetched for the others. What
  /// either returns is valid until the next call.
  Sources head_sources(const Revision& head);
  Sources sources_of(const Revision& revision);

 private:
  std::optional<Event> event_;
  Remote origin_;
  SourceReader reader_;
  Strings changes_;
};

}  // namespace flopgate
