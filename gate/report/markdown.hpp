#pragma once

#include <string>

#include "verdict/report.hpp"

namespace flopgate {

/// GitHub's Markdown, small enough for a comment: the least urgent rows give way first. Foreign
/// text stands in code spans, where it can neither mark up nor mention anyone.
std::string render_markdown(const Report& report);

}  // namespace flopgate
