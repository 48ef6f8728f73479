#include "report/markdown.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "report/outline.hpp"
#include "text/printable.hpp"

namespace flopgate {
namespace {

// A comment holds 65,536 characters; headings and closing tags go on top of this.
constexpr std::size_t kBytesForItems = 60'000;

// One backtick more than the longest run in the text.
std::string fence_for(std::string_view text, std::size_t least) {
  std::size_t longest = 0;
  std::size_t run = 0;
  for (const char c : text) longest = std::max(longest, run = c == '`' ? run + 1 : 0);
  std::string fence(std::max(least, longest + 1), '`');
  return fence;
}

std::string code(std::string_view text) {
  if (text.empty()) return "";
  const bool padded = text.starts_with('`') || text.ends_with('`') || text.starts_with(' ');
  return fmt::format("{0}{1}{2}{1}{0}", fence_for(text, 1), padded ? " " : "", text);
}

std::string cell(std::string_view text) {
  return replace_all(code(text), "|", "\\|");
}

// Indented to stay inside a list item.
std::string code_block(const std::string& text) {
  if (text.empty()) return "";
  return fmt::format("  {0}\n  {1}\n  {0}\n", fence_for(text, 3), replace_all(text, "\n", "\n  "));
}

std::string message_item(const std::string& message) {
  const auto [first, log] = split_message(message);
  return fmt::format("- {}\n{}", code(first), code_block(log));
}

std::string urgent_item(const Row& row) {
  Strings facts;
  if (!row.base.empty() && row.base != row.head) {
    facts.push_back(fmt::format("{} → {}", row.base, row.head.empty() ? "none" : row.head));
  } else if (!row.head.empty()) {
    facts.push_back(row.head);
  }
  if (!row.change.empty()) facts.push_back("**" + row.change + "**");
  if (!row.tolerance.empty()) facts.push_back("tolerance " + row.tolerance);
  if (!row.detail.empty()) facts.push_back(code(row.detail));
  Strings commands;
  for (const NextStep& step : row.next)
    commands.push_back("# " + step.purpose + "\n" + step.command);
  return fmt::format("- **{}** {} of {}\\\n  {}\n{}{}{}", row.status, code(row.metric),
                     code(row.name), join(facts, ", "), code_block(row.log),
                     code_block(join(row.functions, "\n")), code_block(join(commands, "\n")));
}

std::string table_row(const Row& row) {
  std::string detail = cell(row.detail.empty() ? row.method : row.detail);
  for (const std::string& function : row.functions) {
    detail += (detail.empty() ? "" : "<br>") + cell(function);
  }
  return fmt::format("| {} | {} | {} | {} | {} | {} | {} | {} |\n", cell(row.name),
                     cell(row.metric), row.status, row.base, row.head, row.change, row.tolerance,
                     detail);
}

std::string policy_item(const PolicyChange& change) {
  const auto value = [](const std::string& text) {
    return text.empty() ? "none" : code(printable(text));
  };
  return fmt::format("- {}: {} → {}\n", code(printable(change.setting)), value(change.base),
                     value(change.head));
}

class MarkdownWriter {
 public:
  std::string write(const Report& report) {
    const Outline outline = outline_of(report);
    const Verdict verdict = verdict_of(report);
    text_ =
        fmt::format("## {} flopgate: {}\n\n{}.",
                    verdict == Verdict::kPass ? "✅" : (verdict == Verdict::kFail ? "❌" : "⚠️"),
                    name_of(verdict), outline.summary);
    if (!outline.head.empty()) {
      text_ += fmt::format(" Base: {}. Head: {}.", code(outline.base), code(outline.head));
    }
    text_ += "\n";
    part("\n### Could not judge\n\n", report.errors, message_item);
    sections(outline, Section::kErrors, Section::kAccepted);
    part("\n### Policy changes, in force once merged\n\n", report.policy_changes, policy_item);
    part("\n### Notes\n\n", report.notes, message_item);
    sections(outline, Section::kInconclusive, Section::kRest);
    return std::move(text_);
  }

 private:
  void sections(const Outline& outline, Section first, Section last) {
    constexpr const char* kTableHead =
        "| Benchmark | Metric | Status | Base | Head | Change | Tolerance | Detail |\n"
        "|---|---|---|--:|--:|--:|--:|---|\n";
    for (const auto& [section, rows] : outline.sections) {
      if (section < first || section > last) continue;
      const std::string heading = fmt::format("\n### {}\n\n", title_of(section));
      if (section <= Section::kFailures) {
        part(heading, rows, urgent_item);
      } else if (section != Section::kRest) {
        part(heading + kTableHead, rows, table_row);
      } else {
        part(fmt::format("\n<details><summary>{}</summary>\n\n{}", outline.rest, kTableHead), rows,
             table_row);
        text_ += "\n</details>\n";
      }
    }
  }

  template <typename Item, typename Render>
  void part(const std::string& opening, const std::vector<Item>& items, Render render) {
    if (items.empty()) return;
    text_ += opening;
    for (std::size_t shown = 0; shown < items.size(); ++shown) {
      const std::string item = render(items[shown]);
      if (text_.size() + item.size() > kBytesForItems) {
        text_ += fmt::format("\n{} more are in the JSON report.\n", items.size() - shown);
        return;
      }
      text_ += item;
    }
  }

  std::string text_;
};

}  // namespace

std::string render_markdown(const Report& report) {
  return MarkdownWriter().write(report);
}

}  // namespace flopgate
