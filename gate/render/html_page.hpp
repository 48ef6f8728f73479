// What the HTML pages share. Their styles and scripts are in page/.
#pragma once

#include <string>
#include <string_view>

#include "text/json.hpp"
#include "text/strings.hpp"

namespace flopgate {

struct HtmlPage {
  std::string title;
  std::string heading;  ///< Markup, which stands above the table and needs no script.
  std::string legend;   ///< Markup.
  std::string data;     ///< JSON, which the script makes the table from.
  std::string_view script;
};

inline constexpr JsonWriter::Style kPageData{.digits = 8};

/// One file, which its own policy forbids to load anything.
std::string render_page(const HtmlPage& page);

/// A titled list of messages, each with its log; nothing if there is none. A long one is folded.
std::string html_messages(std::string_view title, const Strings& messages);

}  // namespace flopgate
