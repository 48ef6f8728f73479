#include "report/history_words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "report/markup.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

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
                    change.metric == Metric::kExecutedFlops ? "counted" : "exact",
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

}  // namespace flopgate
