// Keeps a folder equal to a set of sources, touching only what differs, so that a build tool sees
// only real changes.
#pragma once

#include <set>

#include "workspace/sources.hpp"

namespace flopgate {

using Paths = std::set<std::string>;

struct Changes {
  Strings added;
  Strings modified;
  Strings removed;
};

/// How `folder`, which was last given the files `present`, differs from the sources: by content,
/// never by time.
Changes find_changes(const fs::path& folder, const Paths& present, const Sources& sources);

/// Copies files or links into the folder, in place of whatever is in their way.
void copy_sources(const fs::path& folder, const Strings& paths, const Sources& sources);

/// Removes all that is not in `keep`, such as what a build left behind, but not `.git`.
void remove_all_but(const fs::path& folder, const Paths& keep);

/// Makes `git rev-parse` and `git describe` work in the folder, for builds that stamp a version.
/// It borrows the repository's objects, but not its configuration, where credentials may be.
void lend_history(const fs::path& folder, const fs::path& root,
                  const std::optional<std::string>& commit);

}  // namespace flopgate
