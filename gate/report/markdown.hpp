#pragma once

#include <string>

#include "verdict/report.hpp"

namespace flopgate {

/// A comment holds 65,536 characters, and whoever posts it adds a marker and a footer.
inline constexpr std::size_t kLargestMarkdown = 62'000;

/// GitHub's Markdown, within kLargestMarkdown bytes: the least urgent rows give way first. Foreign
/// text stands in code spans, where it can neither mark up nor mention anyone.
std::string render_markdown(const Report& report);

}  // namespace flopgate
