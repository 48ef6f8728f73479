// What the HTML pages share. Their styles and scripts are in page/.
#pragma once

#include <json/json.h>

#include <string>
#include <string_view>

#include "text/strings.hpp"

namespace flopgate {

struct HtmlPage {
  std::string title;
  std::string heading;  ///< Markup, which stands above the table and needs no script.
  std::string legend;   ///< Markup.
  Json::Value data;     ///< What the script makes the table from. All its text must be printable.
  std::string_view script;
};

/// One file, which its own policy forbids to load anything.
std::string render_page(const HtmlPage& page);

/// A titled list of messages, each with its log; nothing if there is none. A long one is folded.
std::string html_messages(std::string_view title, const Strings& messages);

}  // namespace flopgate
