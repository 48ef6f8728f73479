// The one value from which every output of `flopgate history` is made. All its text is printable.
#pragma once

#include "domain/report.hpp"

namespace flopgate {

/// The digits of a commit's id that people are shown.
inline constexpr std::size_t kShortId = 10;

struct HistoryCommit {
  std::string id;
  std::string subject;
  std::int64_t date = 0;  ///< When it was committed, in seconds since 1970.
  std::size_t records = 0;
  std::string failure;  ///< Why it could not be measured, in one line, if no record has figures.
};

/// One benchmark at one commit on one machine.
struct HistoryPoint {
  std::size_t commit = 0;   ///< In History::commits.
  std::size_t machine = 0;  ///< In History::machines.
  double nanoseconds = 0;   ///< As measured there.
  /// Scaled to the series' latest machine, so that a change of machine is no step. Charts draw it.
  double adjusted = 0;
  double flops = 0;  ///< Of one iteration, by its formula or else its claim; zero if unknown.
};

/// A lasting change of time.
struct ChangePoint {
  std::size_t commit = 0;  ///< The likeliest first commit with the new time.
  std::size_t first = 0;   ///< The cause is very likely one of the commits from `first` to `last`.
  std::size_t last = 0;
  double before = 0;  ///< On the scale of HistoryPoint::adjusted.
  double after = 0;
  double confidence = 0;   ///< One minus the chance that noise puts such a step into a flat series.
  bool is_paired = false;  ///< Whether measuring the commit beside its parent showed it.

  double ratio() const { return after / before; }
};

struct CountChange {
  std::size_t commit = 0;  ///< The first commit known to have the new count.
  std::size_t first = 0;   ///< The earliest that may have it, where some were not measured.
  Metric metric = Metric::kFlops;
  Count before;
  Count after;
};

/// Each list is in the order of the commits.
struct HistorySeries {
  BenchmarkId id;
  std::vector<HistoryPoint> points;  ///< A commit may have none or several. A model has none.
  std::vector<ChangePoint> changes;
  std::vector<CountChange> count_changes;
};

struct History {
  /// The line of first parents from the oldest recorded commit to the newest.
  std::vector<HistoryCommit> commits;
  Strings machines;
  std::vector<HistorySeries> series;  ///< In the order of their ids.
  std::string commit_url;  ///< Followed by a commit's id, an http(s) link to it; or empty.
  Strings notes;           ///< Each damaged note that was skipped, among other things.
  Strings errors;          ///< Why there is no history to show.
};

/// The start of its id, and its subject.
std::string title_of(const HistoryCommit& commit);

/// A count's change as a share, however small; empty from zero.
std::string count_change_of(const Count& before, const Count& after);

/// Each commit that changed something, the latest first. It leaves the errors to the caller.
std::string history_terminal(const History& history);

/// A table that fits a comment.
std::string history_markdown(const History& history);

/// A passing case for each benchmark, with its changes as its output: the past fails nothing.
std::string history_junit(const History& history);

/// One self-contained page with a chart for each benchmark, its changes linked to their commits.
std::string history_html(const History& history);

/// All of it, as docs/history.md describes.
std::string history_json(const History& history);

}  // namespace flopgate
