#include "text/markup.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <set>
#include <span>

#include "text/strings.hpp"

namespace flopgate {
namespace {

constexpr std::size_t kLongestSpan = 1000;

// The lengths of the runs of backticks.
std::set<std::size_t> backtick_runs(std::string_view text) {
  std::set<std::size_t> runs = {0};
  for (std::size_t at = text.find('`'); at != std::string_view::npos;) {
    const std::size_t end = std::min(text.find_first_not_of('`', at), text.size());
    runs.insert(end - at);
    at = text.find('`', end);
  }
  return runs;
}

}  // namespace

std::string shortened(std::string_view text, std::size_t bytes) {
  // Four bytes more, so that the cut below is not within a character that was split here.
  std::string result = printable(text.substr(0, bytes + 4));
  if (result.size() <= bytes) return result;
  while (bytes > 0 && (static_cast<unsigned char>(result[bytes]) & 0xc0) == 0x80) --bytes;
  return result.substr(0, bytes) + "…";
}

std::string markdown_code(std::string_view text) {
  if (text.empty()) return "";
  const std::string shown = shortened(text, kLongestSpan);
  // The shortest fence that works: GitHub's parser takes none of over 80 backticks.
  const std::set<std::size_t> runs = backtick_runs(shown);
  std::string fence = "`";
  while (runs.contains(fence.size())) fence += '`';
  const bool padded = shown.starts_with('`') || shown.ends_with('`') || shown.starts_with(' ');
  return fmt::format("{0}{1}{2}{1}{0}", fence, padded ? " " : "", shown);
}

std::string markdown_cell(std::string_view text) {
  return replace_all(markdown_code(text), "|", "\\|");
}

std::string markdown_block(std::string_view lines) {
  if (lines.empty()) return "";
  // The parser counts a fence's backticks only up to 255.
  const std::string text = replace_all(lines, std::string(200, '`'), "…");
  const std::string fence(std::max<std::size_t>(3, *backtick_runs(text).rbegin() + 1), '`');
  return fmt::format("  {0}\n  {1}\n  {0}\n", fence, replace_all(text, "\n", "\n  "));
}

std::string xml_text(std::string_view text) {
  std::string result;
  for (const std::string& line : split(text, '\n')) {
    for (const char c : printable(line)) {
      const bool is_markup = c == '&' || c == '<' || c == '>' || c == '"' || c == '\'';
      if (is_markup) {
        result += fmt::format("&#{};", static_cast<int>(c));
      } else {
        result += c;
      }
    }
    result += '\n';
  }
  if (!text.empty() && !text.ends_with('\n')) result.pop_back();
  if (!contains(result, "\xef\xbf")) return result;
  return replace_all(replace_all(result, "\xef\xbf\xbe", R"(\xef\xbf\xbe)"), "\xef\xbf\xbf",
                     R"(\xef\xbf\xbf)");
}

std::string inert_in_logs(std::string_view text) {
  std::string result;
  // The runner trims all of Unicode's spaces, so anything beyond ASCII may be one.
  bool line_is_blank = true;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (line_is_blank && text.substr(at).starts_with("::")) {
      result += "\\x3a";
    } else if (c == '[' && result.ends_with("##")) {
      result += "\\x5b";
    } else {
      result += c;
    }
    const auto byte = static_cast<unsigned char>(c);
    line_is_blank = c == '\n' || c == '\r' || (line_is_blank && (byte <= ' ' || byte >= 0x80));
  }
  return result;
}

std::string sparkline(const std::vector<double>& figures) {
  constexpr std::array kBars = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr std::size_t kMostBars = 20;
  constexpr double kLeastSpan = 0.1;
  if (figures.size() < 2) return "";
  const auto latest = std::span(figures).last(std::min(figures.size(), kMostBars));
  const auto [least, most] = std::ranges::minmax(latest);
  const double span = std::max(most - least, kLeastSpan * std::abs(least));
  std::string bars;
  for (const double figure : latest) {
    const double height = (figure - least) / span;
    bars += kBars.at(height > 0 ? std::lround(std::min(height, 1.0) * (kBars.size() - 1)) : 0);
  }
  return bars;
}

}  // namespace flopgate
