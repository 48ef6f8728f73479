#pragma once

#include <string>

#include "verdict/history.hpp"

namespace flopgate {

/// All of it, as docs/history.md describes.
std::string history_json(const History& history);

}  // namespace flopgate
