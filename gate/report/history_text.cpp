#include "report/history_text.hpp"

#include <fmt/format.h>

#include "report/history_words.hpp"
#include "report/junit.hpp"
#include "report/markdown_parts.hpp"
#include "report/markup.hpp"

namespace flopgate {
namespace {

std::string history_line(const HistoryRow& row, const std::string& name) {
  return fmt::format("{:>8}  {}  {}   {}   {}{}", row.change, row.metric, name, row.values,
                     row.confidence, row.range.empty() ? "" : ", within " + row.range);
}

MarkdownPart history_list(const std::string& title, const Strings& lines) {
  constexpr std::size_t kUnfolded = 10;
  MarkdownPart part{.title = title, .unfolded = kUnfolded};
  for (const std::string& line : lines) part.items.push_back("- " + markdown_code(line) + "\n");
  return part;
}

}  // namespace

std::string history_terminal(const History& history) {
  const HistoryWords words = words_of(history);
  std::string text = history.errors.empty() ? words.summary + "\n" : "";
  for (std::size_t i = 0; i < words.rows.size(); ++i) {
    const HistoryRow& row = words.rows[i];
    if (i == 0 || row.commit != words.rows[i - 1].commit) {
      text += "\n" + title_of(history.commits[row.commit]) + "\n";
    }
    text += history_line(row, words.names[row.series]) + "\n";
  }
  if (!words.notes.empty()) text += "\nNotes\n  " + join(words.notes, "\n  ") + "\n";
  return inert_in_logs(text);
}

std::string history_markdown(const History& history) {
  constexpr std::size_t kBytesForParts = 60'000;
  constexpr std::size_t kUnfolded = 30;
  const HistoryWords words = words_of(history);
  MarkdownPart changes{.title = "Changes",
                       .table_head =
                           "| Commit | Benchmark | Metric | Change | Figures | Confidence "
                           "| Within |\n|---|---|---|--:|--:|---|---|\n",
                       .unfolded = kUnfolded};
  for (const HistoryRow& row : words.rows) {
    const HistoryCommit& commit = history.commits[row.commit];
    // GitHub makes a link of a bare id.
    changes.items.push_back(
        fmt::format("| {} {} | {} | {} | {} | {} | {} | {} |\n", commit.id.substr(0, kShortId),
                    markdown_cell(commit.subject), markdown_cell(words.names[row.series]),
                    markdown_cell(row.metric), row.change, row.values, row.confidence,
                    markdown_cell(row.range)));
  }
  return fmt::format("## flopgate: history\n\n{}.\n{}", words.summary,
                     fit_markdown({history_list("Errors", history.errors), changes,
                                   history_list("Notes", words.notes)},
                                  kBytesForParts));
}

std::string history_junit(const History& history) {
  const HistoryWords words = words_of(history);
  std::vector<JunitCase> cases;
  for (std::size_t i = 0; i < history.series.size(); ++i) {
    cases.push_back({.suite = history.series[i].id.suite, .name = words.names[i]});
  }
  for (const HistoryRow& row : words.rows) {
    cases[row.series].text += title_of(history.commits[row.commit]) + "\n" +
                              history_line(row, words.names[row.series]) + "\n";
  }
  const bool is_read = history.errors.empty();
  cases.push_back({"flopgate", "history",
                   is_read ? JunitCase::Result::kPassed : JunitCase::Result::kError,
                   is_read ? words.summary : history.errors.front(), join(words.notes, "\n")});
  return render_junit(cases);
}

}  // namespace flopgate
