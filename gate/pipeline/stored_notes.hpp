// Records in the repository's notes: adding them, and sharing them through a remote.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "repo/git.hpp"
#include "verdict/record.hpp"

namespace flopgate {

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
