#include <fmt/format.h>

#include <span>

#include "render/render.hpp"
#include "render/report_view.hpp"
#include "text/markup.hpp"
#include "text/quantity.hpp"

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
                   row.tolerance.empty() ? "" : "tolerance " + row.tolerance,
                   row.trend.empty() ? "" : "history " + row.trend};
  std::erase(facts, "");
  for (std::string& fact : facts) fact = figure_text(fact);
  const std::string change = row.share.empty() ? row.ratio : row.share + ", in all " + row.ratio;
  Strings lines = {fmt::format("{}: **{} {}{}**", markdown_code(row.name),
                               row.check->counter.empty() ? row.metric : markdown_code(row.metric),
                               row.status, change.empty() ? "" : ", " + figure_text(change)),
                   join(facts, " · "), markdown_code(row.detail)};
  std::erase(lines, "");
  constexpr std::size_t kMostCommits = 5;
  // A forge makes a link of a bare id.
  for (const CommitShare& share :
       std::span(row.check->commits).first(std::min(row.commits.size(), kMostCommits))) {
    lines.push_back(fmt::format("{} in {} {}", figure_text(format_change(share.ratio)),
                                share.commit, markdown_code(shortened(share.subject, 100))));
  }
  return fmt::format("- {}\n{}{}{}", join(lines, "\\\n  "), log_block(row.log),
                     log_block(row.functions, 1500), commands_block(row.next));
}

std::string cause_item(const SharedCause& cause) {
  return fmt::format("- {} {}\n{}", markdown_code(cause.function), cause.effect(markdown_code),
                     log_block(cause.lines, 2500));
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

std::string policy_item(const SettingChange& change) {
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

MarkdownPart part_of(const ReportView& view, Section section) {
  if (!view.sections.contains(section)) return {};
  const std::vector<Row>& rows = view.sections.at(section);
  std::string title(title_of(section));
  if (section == Section::kAdvisory) title += ", which does not fail the gate";
  if (section <= Section::kAdvisory) return part_of(title, rows, kUnfoldedItems, check_item);
  if (section == Section::kAccepted) return part_of(title, rows, kUnfoldedShortItems, check_item);

  title =
      section == Section::kRest ? view.rest : fmt::format("{} {}", rows.size(), lower_case(title));
  const bool trends = std::ranges::any_of(rows, [](const Row& row) { return !row.trend.empty(); });
  MarkdownPart part =
      part_of(title, rows, 0, [&](const Row& row) { return table_row(row, trends); });
  part.table_head = fmt::format(
      "| Benchmark | Metric | Status | Base | Head | Change | Tolerance |{} Detail |\n"
      "|---|---|---|--:|--:|--:|--:|{}---|\n",
      trends ? " History |" : "", trends ? "---|" : "");
  return part;
}

std::string headline_of(const Report& report, const ReportView& view) {
  constexpr std::array kMarks = {"✅", "❌", "⚠️"};
  const Verdict verdict = verdict_of(report);
  std::string text =
      fmt::format("## {} flopgate: {}{}\n\n**{}**", kMarks.at(static_cast<std::size_t>(verdict)),
                  name_of(verdict), view.caveat.empty() ? "" : "; " + view.caveat, view.summary);
  if (!view.head.empty() && !view.base.empty()) {
    text += fmt::format("\\\n{} against {}", markdown_code(view.head), markdown_code(view.base));
  }
  if (!view.reference.empty()) text += ", with drift since " + markdown_code(view.reference);
  return text + "\n";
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

std::string render_markdown(const Report& report) {
  const ReportView view = view_of(report);
  const std::string headline = headline_of(report, view);
  Strings notes = report.notes;
  if (verdict_of(report) != Verdict::kError) {
    std::erase_if(notes, [](const std::string& note) { return note.starts_with(kForInformation); });
  }
  return headline +
         fit_markdown(
             {part_of("Could not judge", report.errors, kUnfoldedItems, message_item),
              part_of(view, Section::kErrors),
              part_of(kCausesTitle, view.causes, kUnfoldedItems, cause_item),
              part_of(view, Section::kFailures), part_of(view, Section::kAccepted),
              part_of(kDescriptionTitle, report.description_changes, kUnfoldedShortItems,
                      policy_item),
              part_of(kPolicyTitle, report.policy_changes, kUnfoldedShortItems, policy_item),
              part_of(view, Section::kAdvisory),
              part_of("Notes", notes, kUnfoldedItems, message_item),
              part_of(view, Section::kInconclusive), part_of(view, Section::kBetter),
              part_of(view, Section::kRest)},
             kLargestMarkdown - headline.size());
}

}  // namespace flopgate
