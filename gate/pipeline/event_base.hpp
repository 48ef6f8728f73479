// The base of a change, as a GitHub event implies it.
#pragma once

#include "github/event.hpp"
#include "repo/remote.hpp"
#include "repo/revisions.hpp"

namespace flopgate {

/// Like choose_revisions, but it fetches what the clone lacks, and `has_changes` plays no part in
/// the base. An empty event stands for a push of the head to a branch of its own.
Revisions choose_revisions_for(const Event& event, const Remote& origin, RevisionRequest request,
                               bool has_changes);

/// The error for something that `origin` would not give.
Error fetch_failure(const std::string& what, const Error& cause);

}  // namespace flopgate
