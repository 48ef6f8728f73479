// Lists and tables that share a limited number of bytes.
#pragma once

#include <string>
#include <vector>

#include "text/strings.hpp"

namespace flopgate {

struct MarkdownPart {
  std::string title;
  std::string table_head;  ///< Empty for a list.
  Strings items;           ///< Each of whole lines.
  /// How many stand under a heading, before the others are folded. With none, the fold has the
  /// title, and is the first to give way.
  std::size_t unfolded = 0;
};

/// The parts, which are in order of urgency, in at most `bytes`. Items are left out whole, from the
/// end, and counted. No part can crowd out all of a later one that has a heading.
std::string fit_markdown(const std::vector<MarkdownPart>& parts, std::size_t bytes);

}  // namespace flopgate
