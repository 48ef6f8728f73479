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

/// Remembers which copies in a folder were found equal to which versions of their sources, so that
/// those need not be read again. A record holds the copy's stamp, so none can become false,
/// whatever writes to the folder and wherever a check is killed.
class KnownCopies {
 public:
  /// They are kept in `file`, on the same file system as `folder`.
  KnownCopies(fs::path file, fs::path folder);

  /// Whether the copy is known to equal the source. If not, it must be made so before save().
  bool vouches_for(const std::string& path, const SourceFile& source);

  /// Keeps a record of each file that was asked about. Call it before a commit's code runs.
  void save();

 private:
  fs::path file_;
  fs::path folder_;
  std::vector<std::uint64_t> old_;  ///< Sorted.
  std::vector<std::uint64_t> new_;
  std::vector<std::pair<std::string, std::uint64_t>> unknown_;  ///< With their sources' versions.
};

/// How `folder`, which was last given the files `present`, differs from the sources: by content,
/// where that is not known to be equal. It writes out the sources that differ.
Changes find_changes(const fs::path& folder, const Paths& present, const Sources& sources,
                     KnownCopies& known);

/// Copies files or links into the folder, in place of whatever is in their way.
void copy_sources(const fs::path& folder, const Strings& paths, const Sources& sources);

/// Removes all that is not in `keep`, such as what a build left behind, but not `.git`.
void remove_all_but(const fs::path& folder, const Paths& keep);

/// Makes `git rev-parse` and `git describe` work in the folder, for builds that stamp a version.
/// It borrows the repository's objects, but not its configuration, where credentials may be.
void lend_history(const fs::path& folder, const fs::path& root,
                  const std::optional<std::string>& commit);

}  // namespace flopgate
