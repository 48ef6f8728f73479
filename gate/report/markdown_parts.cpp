#include "report/markdown_parts.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace flopgate {
namespace {

// A part's tags and its line on what is left out, at most.
constexpr std::size_t kBytesOfFrame = 200;
// What a part with a heading is given before any part is given more.
constexpr std::size_t kBytesReserved = 4000;

// Adds items to the `shown` so far while they fit in `room`, and returns their bytes.
std::size_t take_items(const MarkdownPart& part, std::size_t room, std::size_t& shown) {
  std::size_t taken = 0;
  while (shown < part.items.size() && taken + part.items[shown].size() <= room) {
    taken += part.items[shown++].size();
  }
  return taken;
}

std::string render_part(const MarkdownPart& part, std::size_t shown) {
  const auto items = [&](std::size_t first, std::size_t end) {
    std::string text = first < end ? part.table_head : "";
    for (std::size_t i = first; i < end; ++i) text += part.items[i];
    if (end == shown && shown < part.items.size()) {
      const std::size_t left = part.items.size() - shown;
      text += fmt::format("\n{} more {} in the JSON report.\n", left, left == 1 ? "is" : "are");
    }
    return text;
  };
  const auto fold = [&](const std::string& summary, std::size_t first) {
    return fmt::format("\n<details><summary>{}</summary>\n\n{}\n</details>\n", summary,
                       items(first, shown));
  };
  if (part.unfolded == 0) return fold(part.title, 0);
  std::string text =
      fmt::format("\n### {}\n\n{}", part.title, items(0, std::min(shown, part.unfolded)));
  if (shown > part.unfolded) {
    text += fold(fmt::format("{} more", part.items.size() - part.unfolded), part.unfolded);
  }
  return text;
}

}  // namespace

std::string fit_markdown(const std::vector<MarkdownPart>& parts, std::size_t bytes) {
  std::size_t room = bytes;
  for (const MarkdownPart& part : parts) {
    room -= std::min(room, kBytesOfFrame + part.title.size() + 2 * part.table_head.size());
  }
  std::vector<std::size_t> shown(parts.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].unfolded > 0)
      room -= take_items(parts[i], std::min(room, kBytesReserved), shown[i]);
  }
  std::string text;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    room -= take_items(parts[i], room, shown[i]);
    if (!parts[i].items.empty()) text += render_part(parts[i], shown[i]);
    if (shown[i] < parts[i].items.size()) room = 0;
  }
  return text;
}

}  // namespace flopgate
