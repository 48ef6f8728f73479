// Records in the repository's notes: adding them, and sharing them through a remote.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "history/record.hpp"
#include "workspace/git.hpp"

namespace flopgate {

// Sharing notes through a remote. Nothing is ever forced, so no writer can drop another's.

/// Joins a commit's note as the remote has it with ours, where both have changed it.
using NoteMerger = std::function<std::string(const std::string& commit, const std::string& theirs,
                                             const std::string& ours)>;

/// Merges the remote's notes into ours. False if it has none.
bool fetch_notes(const Git& git, const std::string& remote, const NoteMerger& merge);

/// Fetches, merges and pushes, again for as long as other writers come first. False if the remote
/// had all of ours.
bool push_notes(const Git& git, const std::string& remote, const NoteMerger& merge);

// Records in the repository's notes: adding them, and sharing them through a remote.

/// Takes a line for the user, as soon as there is one.
using Say = std::function<void(const std::string&)>;

/// Adds all of them, by commit, or none. Throws Error if a note is of a newer format. Returns the
/// number of notes that changed: a record that is there already is not added again.
std::size_t add_records(const Git& git, const std::map<std::string, std::vector<Record>>& records);

/// Why nothing may be added to a commit's note.
std::string newer_note_message(const std::string& commit);

/// As fetch_notes() and push_notes(). `warn` hears of records that gave way to a newer format.
bool fetch_records(const Git& git, const std::string& remote, const Say& warn);
bool push_records(const Git& git, const std::string& remote, const Say& warn);

}  // namespace flopgate
