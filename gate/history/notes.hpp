// The git notes under refs/notes/flopgate. Each change is one commit, which a kill at any moment
// leaves whole or not at all. None needs a git identity, or the commits that the notes are on.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "os/files.hpp"
#include "workspace/git.hpp"

namespace flopgate {

inline constexpr const char* kNotesRef = "refs/notes/flopgate";
inline constexpr const char* kFetchedNotesRef = "refs/flopgate/fetched-notes";
inline constexpr std::uint64_t kLargestNote = std::uint64_t{64} << 20;

/// The notes as of one moment.
class Notes {
 public:
  /// As they are now.
  explicit Notes(const Git& git);

  /// As of a commit of theirs; without one there are none.
  Notes(Git git, std::optional<std::string> version);

  const std::optional<std::string>& version() const { return version_; }
  std::size_t size() const { return entries_.size(); }
  bool has(const std::string& commit) const { return entries_.contains(commit); }

  /// Calls `take` in turn with the place in `commits` of each that has a note, and with its text,
  /// or with nothing if that is missing or larger than the limit.
  void read(const Strings& commits,
            const std::function<void(std::size_t, std::optional<std::string_view>)>& take) const;

  /// The same at once. Throws Error for a note that cannot be read.
  std::map<std::string, std::string> read(const Strings& commits) const;

  /// The commits whose note is not the same in both.
  Strings differences(const Notes& other) const;

  /// Makes these notes, with `texts` by commit in place of theirs, the repository's. An empty text
  /// removes a note. It fails unless this version or `merged` holds all of the repository's.
  void store_with(const std::map<std::string, std::string>& texts, const std::string& message,
                  const std::optional<std::string>& merged = {}) const;

 private:
  struct Entry {
    std::string path;
    std::string blob;
  };

  Git git_;
  std::optional<std::string> version_;
  std::map<std::string, Entry> entries_;  ///< By commit.
};

/// The right to change the notes, among the processes that share a repository.
class NotesLock {
 public:
  explicit NotesLock(const Git& git);

 private:
  fs::path folder_;
  FileLock lock_;
};

/// What a ref points to, if it exists.
std::optional<std::string> ref_target(const Git& git, const std::string& ref);

}  // namespace flopgate
