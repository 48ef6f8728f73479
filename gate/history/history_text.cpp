#include <fmt/format.h>

#include <cmath>
#include <set>

#include "history/history.hpp"
#include "render/render.hpp"
#include "text/markup.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

struct HistoryRow {
  std::size_t series;
  std::string metric;
  std::string change;      ///< "+5.1%"
  std::string values;      ///< "1 ms -> 1.05 ms"
  std::string confidence;  ///< "99.9%, paired"; "exact" for a count.
  std::string range;       ///< "A^..B", where more than one commit may be the cause.
  std::string undone_by;   ///< A short id.
  std::string accepted;
};

struct FindingWords {
  const HistoryCommit* commit;
  std::string summary;  ///< "37 benchmarks, median -34.0%"
  std::string range;
  std::vector<HistoryRow> rows;
};

// What the outputs for people say, apart from how each shows it.
struct HistoryWords {
  std::string summary;
  Strings names;  ///< Of each series, with its home if another has the same name.
  std::vector<FindingWords> findings;
  Strings notes;  ///< The history's own, and each commit that is broken.
};

Strings series_names(const std::vector<HistorySeries>& all) {
  std::map<std::pair<std::string, int>, std::set<BenchmarkId>> uses;
  for (const HistorySeries& series : all)
    uses[{series.id.name, series.id.occurrence}].insert(series.id);
  Strings names;
  for (const HistorySeries& series : all) {
    const auto& [suite, executable, name, occurrence] = series.id;
    names.push_back(series.id.numbered_name());
    if (uses[{name, occurrence}].size() > 1)
      names.back() += fmt::format(" ({}, {})", suite, executable);
    if (!series.toolchain.empty()) names.back() += " (" + series.toolchain + ")";
  }
  return names;
}

std::string range_of(const History& history, std::size_t first, std::size_t last) {
  if (first == last) return "";
  return fmt::format("{}^..{}", history.commits[first].id.substr(0, kShortId),
                     history.commits[last].id.substr(0, kShortId));
}

HistoryRow row_for(const History& history, const ListedChange& listed) {
  const HistorySeries& series = history.series[listed.series];
  const ChangeFate& fate = fate_of(history, listed);
  HistoryRow row{.series = listed.series,
                 .metric = std::string(name_of(listed.metric)),
                 .range = range_of(history, listed.first, listed.last),
                 .accepted = fate.accepted};
  if (fate.undone_at) row.undone_by = history.commits[*fate.undone_at].id.substr(0, kShortId);
  if (listed.metric != Metric::kTime) {
    const CountChange& change = series.count_changes[listed.index];
    if (change.counter) {
      row.metric = change.name();
      row.change = std::isfinite(change.ratio()) ? format_change(change.ratio()) : "";
      row.values = counter_values(change.counter->before, change.counter->after);
      row.confidence = "paired";
      return row;
    }
    row.change = count_change_of(change.before, change.after);
    row.values = change.before.digits() + " -> " + change.after.digits();
    row.confidence = row_of(change.metric).kind == MetricKind::kExact ? "exact" : "counted";
    return row;
  }
  const ChangePoint& change = series.changes[listed.index];
  // Rounded down: noise never leaves certainty.
  const double confidence = std::min(std::floor(change.confidence * 1e4) / 100, 99.99);
  row.change = format_change(change.ratio());
  row.values = format_nanoseconds(change.before) + " -> " + format_nanoseconds(change.after);
  row.confidence = fmt::format("{:.2f}%{}", confidence, change.is_paired ? ", paired" : "");
  return row;
}

std::string summary_of(const CommitFinding& finding) {
  std::map<std::string, std::vector<double>> kinds;
  for (const ListedChange& change : finding.changes) {
    const bool is_time = change.metric == Metric::kTime;
    kinds[is_time ? (change.ratio > 1 ? "slower" : "faster") : ""].push_back(change.ratio);
  }
  Strings parts;
  for (const auto& [kind, ratios] : kinds) {
    parts.push_back(kind.empty() ? counted(ratios.size(), "count") + " changed"
                                 : fmt::format("{} {}, {}{}", ratios.size(), kind,
                                               ratios.size() > 1 ? "median " : "",
                                               format_change(median(ratios))));
  }
  if (finding.is_undone) parts.emplace_back("soon undone");
  return join(parts, "; ");
}

std::string history_line(const HistoryRow& row, const std::string& name) {
  return fmt::format("{:>8}  {}  {}   {}   {}{}{}{}", row.change, row.metric, name, row.values,
                     row.confidence, row.range.empty() ? "" : ", within " + row.range,
                     row.undone_by.empty() ? "" : ", undone by " + row.undone_by,
                     row.accepted.empty() ? "" : ", " + row.accepted);
}

// A forge makes a link of a bare id.
std::string finding_row(const FindingWords& finding, const Strings& names) {
  constexpr std::size_t kRowsShown = 3;
  Strings largest;
  for (std::size_t i = 0; i < std::min(finding.rows.size(), kRowsShown); ++i) {
    const HistoryRow& row = finding.rows[i];
    largest.push_back(
        fmt::format("{} {} {} ({}; {}){}{}", row.change,
                    row.metric.starts_with("counter") ? markdown_cell(row.metric) : row.metric,
                    markdown_cell(names[row.series]), shortened(row.values, 120), row.confidence,
                    row.undone_by.empty() ? "" : ", undone by " + row.undone_by,
                    row.accepted.empty() ? "" : ", " + markdown_cell(row.accepted)));
  }
  if (finding.rows.size() > kRowsShown)
    largest.push_back(fmt::format("and {} more", finding.rows.size() - kRowsShown));
  return fmt::format("| {} {} | {} | {} | {} | {} |\n", finding.commit->id.substr(0, kShortId),
                     markdown_cell(finding.commit->subject), format_day(finding.commit->date),
                     finding.summary, join(largest, "<br>"), markdown_cell(finding.range));
}

MarkdownPart history_list(const std::string& title, const Strings& lines) {
  constexpr std::size_t kUnfolded = 10;
  MarkdownPart part{.title = title, .unfolded = kUnfolded};
  for (const std::string& line : lines) part.items.push_back("- " + markdown_code(line) + "\n");
  return part;
}

HistoryWords words_of(const History& history) {
  HistoryWords words{.names = series_names(history.series), .notes = history.notes};
  std::size_t changes = 0;
  for (const CommitFinding& finding : history.findings) {
    words.findings.push_back({&history.commits[finding.commit], summary_of(finding),
                              range_of(history, finding.first, finding.last)});
    for (const ListedChange& change : finding.changes)
      words.findings.back().rows.push_back(row_for(history, change));
    changes += finding.changes.size();
  }
  std::size_t recorded = 0;
  for (const HistoryCommit& commit : history.commits) {
    recorded += commit.records > 0 ? 1 : 0;
    if (!commit.failure.empty()) words.notes.push_back(title_of(commit) + ": " + commit.failure);
  }
  words.summary = fmt::format(
      "{} in {}, over {} on {}",
      changes == 0 ? "No change"
                   : counted(changes, "change") + " by " + counted(words.findings.size(), "commit"),
      counted(history.series.size(), "benchmark"), counted(recorded, "recorded commit"),
      counted(history.machines.size(), "machine"));
  if (history.unlisted > 0)
    words.summary += fmt::format("; the options leave out {} more", history.unlisted);
  return words;
}

constexpr int kHistorySchema = 1;

template <typename Change>
std::vector<Change> only_listed(std::vector<Change> changes) {
  std::erase_if(changes, [](const Change& change) { return !change.fate.is_listed; });
  return changes;
}

void add_finding(JsonWriter& json, const CommitFinding& finding, const History& history) {
  json.field("commit", history.commits[finding.commit].id);
  json.field("first", history.commits[finding.first].id)
      .field("last", history.commits[finding.last].id);
  json.field("undone", finding.is_undone);
  json.objects("changes", finding.changes, [&](const ListedChange& change) {
    json.field("benchmark", change.series)
        .field("metric", name_of(change.metric))
        .field("ratio", change.ratio);
  });
}

void add_series(JsonWriter& json, const HistorySeries& series, const History& history) {
  const auto add_commits = [&](std::size_t commit, std::size_t first, std::size_t last) {
    json.field("commit", history.commits[commit].id);
    json.field("first", history.commits[first].id).field("last", history.commits[last].id);
  };
  const auto add_fate = [&](const ChangeFate& fate) {
    if (fate.undone_at) json.field("undone_by", history.commits[*fate.undone_at].id);
    if (fate.undoes) json.field("undoes", history.commits[*fate.undoes].id);
    json.optional_field("accepted", fate.accepted);
  };
  add_fields(json, series.id);
  json.optional_field("toolchain", series.toolchain).optional_field("restless", series.is_restless);
  if (!series.points.empty()) json.field("latest", series.latest);
  json.objects("changes", only_listed(series.changes), [&](const ChangePoint& change) {
    add_commits(change.commit, change.first, change.last);
    json.field("before", change.before).field("after", change.after).field("ratio", change.ratio());
    json.field("confidence", change.confidence).field("paired", change.is_paired);
    add_fate(change.fate);
  });
  json.objects("count_changes", only_listed(series.count_changes), [&](const CountChange& change) {
    add_commits(change.commit, change.first, change.commit);
    json.field("metric", name_of(change.metric));
    if (const std::optional<CounterMove>& move = change.counter) {
      json.field("counter", move->name).field("before", move->before).field("after", move->after);
    } else {
      json.field("before", change.before).field("after", change.after);
    }
    add_fate(change.fate);
  });
  if (!series.figures.empty()) {
    json.objects("figures", series.figures, [&](const auto& figure) {
      json.field("name", figure.first);
      json.list("commit", figure.second, &FigurePoint::commit);
      json.list("value", figure.second, &FigurePoint::value);
    });
  }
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

std::string counter_values(double before, double after, std::string_view arrow) {
  return fmt::format("{:.7g} {} {:.7g}", before, arrow, after);
}

std::string history_terminal(const History& history, bool verbose) {
  constexpr std::size_t kRowsShown = 5;
  const HistoryWords words = words_of(history);
  std::string text = history.errors.empty() ? words.summary + "\n" : "";
  for (const auto& [commit, summary, range, rows] : words.findings) {
    text += fmt::format("\n{}\n  {}: {}{}\n", title_of(*commit), format_day(commit->date), summary,
                        range.empty() || rows.size() == 1 ? "" : "; within " + range);
    const std::size_t shown = verbose ? rows.size() : std::min(rows.size(), kRowsShown);
    for (std::size_t i = 0; i < shown; ++i)
      text += history_line(rows[i], words.names[rows[i].series]) + "\n";
    if (shown < rows.size())
      text += fmt::format("  and {} more (--verbose lists them)\n", rows.size() - shown);
  }
  if (!words.notes.empty()) text += "\nNotes\n  " + join(words.notes, "\n  ") + "\n";
  return inert_in_logs(text);
}

std::string history_markdown(const History& history) {
  constexpr std::size_t kBytesForParts = 60'000;
  constexpr std::size_t kUnfolded = 30;
  const HistoryWords words = words_of(history);
  MarkdownPart changes{
      .title = "Changes",
      .table_head = "| Commit | Date | Changed | Largest | Within |\n|---|---|---|---|---|\n",
      .unfolded = kUnfolded};
  for (const FindingWords& finding : words.findings)
    changes.items.push_back(finding_row(finding, words.names));
  return fmt::format("## flopgate: history\n\n{}.\n{}",
                     history.errors.empty() ? words.summary : "It could not be read",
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
  for (const FindingWords& finding : words.findings) {
    for (const HistoryRow& row : finding.rows) {
      cases[row.series].text +=
          title_of(*finding.commit) + "\n" + history_line(row, words.names[row.series]) + "\n";
    }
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
    json.objects("findings", history.findings,
                 [&](const CommitFinding& finding) { add_finding(json, finding, history); });
    json.objects("benchmarks", history.series,
                 [&](const HistorySeries& series) { add_series(json, series, history); });
  });
}

}  // namespace flopgate
