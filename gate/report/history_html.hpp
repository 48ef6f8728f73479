#pragma once

#include <string>

#include "verdict/history.hpp"

namespace flopgate {

/// One self-contained page with a chart for each benchmark, its changes linked to their commits.
std::string history_html(const History& history);

}  // namespace flopgate
