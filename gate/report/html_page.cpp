#include "report/html_page.hpp"

#include <fmt/format.h>

#include "page_assets.hpp"
#include "report/markup.hpp"
#include "report/outline.hpp"

namespace flopgate {
namespace {

constexpr std::string_view kPageFrame = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; base-uri 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<header>
{heading}</header>
<noscript>The table needs JavaScript. The other formats hold the same result.</noscript>
<main hidden>
<div id="tools"><input id="search" type="search" placeholder="Search" aria-label="Search"><output id="count"></output></div>
<p class="quiet">{legend}</p>
<div id="table"><table><thead></thead><tbody></tbody></table></div>
<button id="more"></button>
</main>
<script id="data" type="application/json">{data}</script>
<script>
{script}</script>
</body>
</html>
)";

// With no <, nothing in it can end its element.
std::string json_for_script(const Json::Value& data) {
  Json::StreamWriterBuilder writer;
  writer["indentation"] = "";
  writer["emitUTF8"] = true;
  writer["precision"] = 8;
  return replace_all(Json::writeString(writer, data), "<", "\\u003c");
}

}  // namespace

std::string render_page(const HtmlPage& page) {
  return fmt::format(kPageFrame, fmt::arg("title", xml_text(page.title)),
                     fmt::arg("style", kPageStyle), fmt::arg("heading", page.heading),
                     fmt::arg("legend", page.legend), fmt::arg("data", json_for_script(page.data)),
                     fmt::arg("script", page.script));
}

std::string html_messages(std::string_view title, const Strings& messages) {
  constexpr std::size_t kMostUnfolded = 5;
  if (messages.empty()) return "";
  std::string html =
      fmt::format("<details{}><summary>{} ({})</summary><ul>\n",
                  messages.size() <= kMostUnfolded ? " open" : "", title, messages.size());
  for (const std::string& message : messages) {
    const auto [first, log] = split_message(message);
    html += fmt::format("<li>{}{}</li>\n", xml_text(first),
                        log.empty() ? "" : "<pre>" + xml_text(log) + "</pre>");
  }
  return html + "</ul></details>\n";
}

}  // namespace flopgate
