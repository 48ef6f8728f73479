#include <fmt/format.h>

#include <cmath>

#include "history/history.hpp"
#include "render/render.hpp"
#include "text/markup.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

struct HistoryRow {
  std::size_t series;
  std::size_t commit;
  std::string metric;
  std::string change;      ///< "+5.1%"
  std::string values;      ///< "1 ms -> 1.05 ms"
  std::string confidence;  ///< "99.9%, paired"; "exact" for a count.
  std::string range;       ///< "A..B" as git reads it, where more than one commit may be the cause.
};

// What the outputs for people say, apart from how each shows it.
struct HistoryWords {
  std::string summary;
  Strings names;                 ///< Of each series, with its home if another has the same name.
  std::vector<HistoryRow> rows;  ///< The latest commit's first.
  Strings notes;                 ///< The history's own, and each commit that is broken.
};

Strings series_names(const std::vector<HistorySeries>& all) {
  std::map<std::pair<std::string, int>, int> uses;
  for (const HistorySeries& series : all) ++uses[{series.id.name, series.id.occurrence}];
  Strings names;
  for (const HistorySeries& series : all) {
    const auto& [suite, executable, name, occurrence] = series.id;
    names.push_back(series.id.numbered_name());
    if (uses[{name, occurrence}] > 1) names.back() += fmt::format(" ({}, {})", suite, executable);
  }
  return names;
}

std::string range_of(const History& history, std::size_t first, std::size_t last) {
  if (first == last) return "";
  return fmt::format("{}^..{}", history.commits[first].id.substr(0, kShortId),
                     history.commits[last].id.substr(0, kShortId));
}

void add_rows(const History& history, std::size_t series, std::vector<HistoryRow>& rows) {
  for (const CountChange& change : history.series[series].count_changes) {
    rows.push_back({series, change.commit, std::string(name_of(change.metric)),
                    count_change_of(change.before, change.after),
                    change.before.digits() + " -> " + change.after.digits(),
                    row_of(change.metric).kind == MetricKind::kExact ? "exact" : "counted",
                    range_of(history, change.first, change.commit)});
  }
  for (const ChangePoint& change : history.series[series].changes) {
    // Rounded down: noise never leaves certainty.
    const double confidence = std::min(std::floor(change.confidence * 1e4) / 100, 99.99);
    rows.push_back({series, change.commit, "time", format_change(change.ratio()),
                    format_nanoseconds(change.before) + " -> " + format_nanoseconds(change.after),
                    fmt::format("{:.2f}%{}", confidence, change.is_paired ? ", paired" : ""),
                    range_of(history, change.first, change.last)});
  }
}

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

HistoryWords words_of(const History& history) {
  HistoryWords words{.names = series_names(history.series), .notes = history.notes};
  for (std::size_t series = 0; series < history.series.size(); ++series) {
    add_rows(history, series, words.rows);
  }
  std::ranges::stable_sort(words.rows, std::greater(), &HistoryRow::commit);
  std::size_t recorded = 0;
  for (const HistoryCommit& commit : history.commits) {
    recorded += commit.records > 0 ? 1 : 0;
    if (!commit.failure.empty()) words.notes.push_back(title_of(commit) + ": " + commit.failure);
  }
  words.summary =
      fmt::format("{} in {}, over {} on {}",
                  words.rows.empty() ? "No change" : counted(words.rows.size(), "change"),
                  counted(history.series.size(), "benchmark"), counted(recorded, "recorded commit"),
                  counted(history.machines.size(), "machine"));
  return words;
}

constexpr int kHistorySchema = 1;

void add_series(JsonWriter& json, const HistorySeries& series, const History& history) {
  const auto add_commits = [&](std::size_t commit, std::size_t first, std::size_t last) {
    json.field("commit", history.commits[commit].id);
    json.field("first", history.commits[first].id).field("last", history.commits[last].id);
  };
  add_fields(json, series.id);
  json.objects("changes", series.changes, [&](const ChangePoint& change) {
    add_commits(change.commit, change.first, change.last);
    json.field("before", change.before).field("after", change.after).field("ratio", change.ratio());
    json.field("confidence", change.confidence).field("paired", change.is_paired);
  });
  json.objects("count_changes", series.count_changes, [&](const CountChange& change) {
    add_commits(change.commit, change.first, change.commit);
    json.field("metric", name_of(change.metric));
    json.field("before", change.before).field("after", change.after);
  });
  json.field("points", [&] {
    json.list("commit", series.points, &HistoryPoint::commit);
    json.list("machine", series.points, &HistoryPoint::machine);
    json.list("time", series.points, &HistoryPoint::nanoseconds);
    json.list("adjusted", series.points, &HistoryPoint::adjusted);
  });
}

}  // namespace

std::string title_of(const HistoryCommit& commit) {
  constexpr std::size_t kLongestSubject = 100;
  return commit.id.substr(0, kShortId) + " " + shortened(commit.subject, kLongestSubject);
}

std::string count_change_of(const Count& before, const Count& after) {
  const double ratio = after.to_double() / before.to_double();
  if (!std::isfinite(ratio)) return "";
  return ratio < 2 ? fmt::format("{:+.3g}%", (ratio - 1) * 100) : format_change(ratio);
}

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
    // A forge makes a link of a bare id.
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

std::string history_json(const History& history) {
  JsonWriter json({.digits = 7});
  return json.document([&] {
    json.field("schema", kHistorySchema);
    json.field("errors", history.errors).field("notes", history.notes);
    json.field("machines", history.machines);
    json.objects("commits", history.commits, [&](const HistoryCommit& commit) {
      json.field("id", commit.id).field("subject", commit.subject).field("date", commit.date);
      json.field("records", commit.records);
      if (!commit.failure.empty()) json.field("failure", commit.failure);
    });
    json.objects("benchmarks", history.series,
                 [&](const HistorySeries& series) { add_series(json, series, history); });
  });
}

}  // namespace flopgate
