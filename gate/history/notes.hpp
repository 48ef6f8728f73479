// The git notes under refs/notes/flopgate. Each change is one commit, which a kill at any moment
// leaves whole or not at all. None needs a git identity, or the commits that the notes are on.
#pragma once

#include "history/record.hpp"
#include "workspace/git.hpp"

namespace flopgate {

inline constexpr std::uint64_t kLargestNote = std::uint64_t{64} << 20;

/// The notes as of one moment.
class Notes {
 public:
  /// As they are now.
  explicit Notes(const Git& git);

  /// As of a commit of theirs; without one there are none.
  Notes(Git git, std::optional<std::string> version);

  const std::optional<std::string>& version() const { return version_; }
  Strings commits() const;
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

  /// The same as a commit after `parent`, which is not yet the repository's. Returns its id.
  std::string stage(const std::map<std::string, std::string>& texts, const std::string& message,
                    const std::optional<std::string>& parent) const;

 private:
  std::string changes_for(const std::map<std::string, std::string>& texts) const;

  struct Entry {
    std::string path;
    std::string blob;
  };

  Git git_;
  std::optional<std::string> version_;
  std::map<std::string, Entry> entries_;  ///< By commit.
};

// Records in the repository's notes: adding them, and sharing them through a remote.

/// Takes a line for the user, as soon as there is one.
using Say = std::function<void(const std::string&)>;

/// Replaces the note of each commit, empty if it has none, with what `edit` makes of it: all of
/// them or none, in bounded memory. Throws Error rather than change a note of a newer format.
/// Returns the number that changed.
std::size_t edit_notes(
    const Git& git, const Strings& commits, const std::string& message,
    const std::function<std::string(const std::string& commit, const std::string& text)>& edit);

/// Adds all of them, by commit, or none. Throws Error if a note is of a newer format. Returns the
/// number of notes that changed: a record that is there already is not added again.
std::size_t add_records(const Git& git, const std::map<std::string, std::vector<Record>>& records);

/// Why nothing may be added to a commit's note.
std::string newer_note_message(const std::string& commit);

/// Merges the remote's notes into ours. False if it has none. `warn` hears of records that gave way
/// to a newer format.
bool fetch_records(const Git& git, const std::string& remote, const Say& warn);

/// Fetches, merges and pushes, again for as long as other writers come first. Nothing is forced, so
/// no writer can drop another's. False if the remote had all of ours.
bool push_records(const Git& git, const std::string& remote, const Say& warn);

}  // namespace flopgate
