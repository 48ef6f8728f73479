#include "report/markdown.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "report/markdown_parts.hpp"
#include "report/markup.hpp"
#include "report/outline.hpp"

namespace flopgate {
namespace {

// What fits on a screen.
constexpr std::size_t kUnfoldedItems = 5;
constexpr std::size_t kUnfoldedShortItems = 10;

// The latest lines that fit in `bytes`: a log ends with its cause.
std::string log_block(const Strings& lines, std::size_t bytes) {
  constexpr std::size_t kLongestLine = 400;
  Strings kept;
  for (std::size_t left = lines.size(); left > 0; --left) {
    std::string text = shortened(lines[left - 1], kLongestLine);
    const std::size_t cost = text.size() + 3;
    kept.push_back(cost <= bytes ? std::move(text) : "…");
    if (cost > bytes) break;
    bytes -= cost;
  }
  std::ranges::reverse(kept);
  return markdown_block(join(kept, "\n"));
}

std::string log_block(const std::string& log) {
  constexpr std::size_t kLongestLog = 8000;
  return log_block(split(log, '\n'), kLongestLog);
}

std::string commands_block(const std::vector<NextStep>& steps) {
  constexpr std::size_t kMostSteps = 4;
  constexpr std::size_t kLongestCommand = 1500;
  Strings lines;
  for (const NextStep& step : std::span(steps).first(std::min(steps.size(), kMostSteps))) {
    lines.push_back("# " + shortened(step.purpose, 200));
    // Half of a command would do something else.
    lines.push_back(step.command.size() <= kLongestCommand ? step.command
                                                           : "# (see the JSON report)");
  }
  return markdown_block(join(lines, "\n"));
}

std::string message_item(const std::string& message) {
  const auto [first, log] = split_message(message);
  return fmt::format("- {}\n{}", markdown_code(first), log_block(log));
}

// Figures are flopgate's own words, but a count can have any number of digits.
std::string figure_text(const std::string& text) {
  return shortened(text, 120);
}

std::string check_item(const Row& row) {
  Strings facts = {replace_all(row.values, " -> ", " → "),
                   row.interval.empty() ? "" : "interval " + row.interval,
                   row.tolerance.empty() ? "" : "tolerance " + row.tolerance, row.share,
                   row.trend.empty() ? "" : "history " + row.trend};
  std::erase(facts, "");
  for (std::string& fact : facts) fact = figure_text(fact);
  Strings lines = {fmt::format("{}: **{} {}{}**", markdown_code(row.name),
                               row.check->counter.empty() ? row.metric : markdown_code(row.metric),
                               row.status, row.ratio.empty() ? "" : ", " + figure_text(row.ratio)),
                   join(facts, " · "), markdown_code(row.detail)};
  std::erase(lines, "");
  return fmt::format("- {}\n{}{}{}", join(lines, "\\\n  "), log_block(row.log),
                     log_block(row.functions, 1500), commands_block(row.next));
}

std::string table_row(const Row& row, bool with_trend) {
  constexpr std::size_t kMostFunctions = 5;
  Strings details = {figure_text(row.share), markdown_cell(row.detail)};
  for (std::size_t i = 0; i < std::min(row.functions.size(), kMostFunctions); ++i) {
    details.push_back(markdown_cell(row.functions[i]));
  }
  std::erase(details, "");
  return fmt::format("| {} | {} | {} | {} | {} | {} | {} |{} {} |\n", markdown_cell(row.name),
                     row.check->counter.empty() ? row.metric : markdown_cell(row.metric),
                     row.status, figure_text(row.base), figure_text(row.head),
                     figure_text(row.change), figure_text(row.tolerance),
                     with_trend ? " " + row.trend + " |" : "", join(details, "<br>"));
}

std::string policy_item(const PolicyChange& change) {
  const auto value = [](const std::string& text) {
    return text.empty() ? "none" : markdown_code(text);
  };
  return fmt::format("- {}: {} → {}\n", markdown_code(change.setting), value(change.base),
                     value(change.head));
}

template <typename Item, typename Render>
MarkdownPart part_of(std::string title, const std::vector<Item>& items, std::size_t unfolded,
                     Render render) {
  MarkdownPart part{.title = std::move(title), .unfolded = unfolded};
  // Those that cannot possibly fit are only counted.
  part.items.resize(items.size());
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < items.size() && bytes <= kLargestMarkdown; ++i) {
    part.items[i] = render(items[i]);
    bytes += part.items[i].size();
  }
  return part;
}

MarkdownPart part_of(const Outline& outline, Section section) {
  if (!outline.sections.contains(section)) return {};
  const std::vector<Row>& rows = outline.sections.at(section);
  std::string title(title_of(section));
  if (section == Section::kAdvisory) title += ", which does not fail the gate";
  if (section <= Section::kAdvisory) return part_of(title, rows, kUnfoldedItems, check_item);
  if (section == Section::kAccepted) return part_of(title, rows, kUnfoldedShortItems, check_item);

  title = section == Section::kRest ? outline.rest
                                    : fmt::format("{} {}", rows.size(), lower_case(title));
  const bool trends = std::ranges::any_of(rows, [](const Row& row) { return !row.trend.empty(); });
  MarkdownPart part =
      part_of(title, rows, 0, [&](const Row& row) { return table_row(row, trends); });
  part.table_head = fmt::format(
      "| Benchmark | Metric | Status | Base | Head | Change | Tolerance |{} Detail |\n"
      "|---|---|---|--:|--:|--:|--:|{}---|\n",
      trends ? " History |" : "", trends ? "---|" : "");
  return part;
}

std::string headline_of(const Report& report, const Outline& outline) {
  constexpr std::array kMarks = {"✅", "❌", "⚠️"};
  const Verdict verdict = verdict_of(report);
  std::string text = fmt::format(
      "## {} flopgate: {}{}\n\n**{}**", kMarks.at(static_cast<std::size_t>(verdict)),
      name_of(verdict), outline.caveat.empty() ? "" : "; " + outline.caveat, outline.summary);
  if (!outline.head.empty() && !outline.base.empty()) {
    text +=
        fmt::format("\\\n{} against {}", markdown_code(outline.head), markdown_code(outline.base));
  }
  if (!outline.reference.empty()) text += ", with drift since " + markdown_code(outline.reference);
  return text + "\n";
}

}  // namespace

std::string render_markdown(const Report& report) {
  const Outline outline = outline_of(report);
  const std::string headline = headline_of(report, outline);
  return headline +
         fit_markdown({part_of("Could not judge", report.errors, kUnfoldedItems, message_item),
                       part_of(outline, Section::kErrors), part_of(outline, Section::kFailures),
                       part_of(outline, Section::kAccepted),
                       part_of(kDescriptionTitle, report.description_changes, kUnfoldedShortItems,
                               policy_item),
                       part_of("Policy changes, in force once merged", report.policy_changes,
                               kUnfoldedShortItems, policy_item),
                       part_of(outline, Section::kAdvisory),
                       part_of("Notes", report.notes, kUnfoldedItems, message_item),
                       part_of(outline, Section::kInconclusive), part_of(outline, Section::kBetter),
                       part_of(outline, Section::kRest)},
                      kLargestMarkdown - headline.size());
}

}  // namespace flopgate
