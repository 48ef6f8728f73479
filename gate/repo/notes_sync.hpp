// Sharing notes through a remote. Nothing is ever forced, so no writer can drop another's.
#pragma once

#include <functional>
#include <string>

#include "repo/git.hpp"

namespace flopgate {

/// Joins a commit's note as the remote has it with ours, where both have changed it.
using NoteMerger = std::function<std::string(const std::string& commit, const std::string& theirs,
                                             const std::string& ours)>;

/// Merges the remote's notes into ours. False if it has none.
bool fetch_notes(const Git& git, const std::string& remote, const NoteMerger& merge);

/// Fetches, merges and pushes, again for as long as other writers come first. False if the remote
/// had all of ours.
bool push_notes(const Git& git, const std::string& remote, const NoteMerger& merge);

}  // namespace flopgate
