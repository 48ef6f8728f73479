#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "github/connection.hpp"
#include "github/event.hpp"

namespace flopgate {

/// The open pull request whose head is the repository, branch and commit that a run judged, as
/// GitHub tells it; nothing if it has been closed or has moved on. `claimed` is the run's own word,
/// and only chooses among those. Throws Error if that leaves several, or the claim is false.
std::optional<std::int64_t> pull_request_of_run(const Connection& connection,
                                                const std::string& repository,
                                                const Event::WorkflowRun& run,
                                                std::optional<std::int64_t> claimed);

}  // namespace flopgate
