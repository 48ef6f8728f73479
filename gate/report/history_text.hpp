#pragma once

#include <string>

#include "verdict/history.hpp"

namespace flopgate {

/// Each commit that changed something, the latest first. It leaves the errors to the caller.
std::string history_terminal(const History& history);

/// A table that fits a comment.
std::string history_markdown(const History& history);

/// A passing case for each benchmark, with its changes as its output: the past fails nothing.
std::string history_junit(const History& history);

}  // namespace flopgate
