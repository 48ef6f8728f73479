#pragma once

#include "repo/revisions.hpp"
#include "text/strings.hpp"

namespace flopgate {

struct Fetched {
  Revision base;
  Strings warnings;  ///< What could not be had, of the things that a check can start without.
};

/// Fetches all that a check of these revisions reads, so that the check needs no credentials. It
/// runs none of the project's code, and leaves the cache alone. Throws Error if there is no getting
/// the base.
Fetched run_fetch(const RevisionRequest& request);

}  // namespace flopgate
