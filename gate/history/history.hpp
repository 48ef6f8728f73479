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

/// What became of a change. Commits are places in History::commits.
struct ChangeFate {
  std::optional<std::size_t> undone_at;  ///< Where it was soon reversed.
  std::optional<std::size_t> undoes;     ///< Where the change that it reverses was.
  std::string accepted;                  ///< The permission for it, with its reason.
  bool is_listed = true;                 ///< Whether it passed the filter.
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
  ChangeFate fate;

  double ratio() const { return after / before; }
};

/// Of a gated counter, which need be no whole number.
struct CounterMove {
  std::string name;
  double before = 0;
  double after = 0;
  bool is_worse = false;
};

struct CountChange {
  std::size_t commit = 0;  ///< The first commit known to have the new count.
  std::size_t first = 0;   ///< The earliest that may have it, where some were not measured.
  Metric metric = Metric::kFlops;
  Count before;
  Count after;
  ChangeFate fate;
  std::optional<CounterMove> counter;  ///< In place of `before` and `after`.

  std::string name() const {
    return counter ? "counter " + counter->name : std::string(name_of(metric));
  }
  double ratio() const {
    return counter ? counter->after / counter->before : after.to_double() / before.to_double();
  }
};

/// A figure of memory, or a gated counter, at one commit.
struct FigurePoint {
  std::size_t commit;
  double value;
};

/// A commit's time over its parent's.
struct Move {
  std::size_t commit;
  double ratio;
};

/// The usual time from a commit on, on the scale of HistoryPoint::adjusted.
struct Level {
  std::size_t commit;
  double time;
};

/// Each list is in the order of the commits.
struct HistorySeries {
  BenchmarkId id;
  std::vector<HistoryPoint> points;  ///< A commit may have none or several. A model has none.
  std::vector<ChangePoint> changes;
  std::vector<CountChange> count_changes;
  std::vector<Level> levels;
  std::vector<Move> moves;  ///< The changes, and smaller paired ratios that are proven.
  double latest = 0;        ///< The time now, by many points.
  std::string toolchain;    ///< Where commits are built with several, each has a series.
  Strings former_names;
  bool is_paired = false;
  bool is_restless = false;  ///< Its level also moves in ways that no commit can be blamed for.
  std::map<std::string, std::vector<FigurePoint>> figures;  ///< By CountChange::name().
};

/// A change of either kind.
struct ListedChange {
  std::size_t series;
  std::size_t index;  ///< In its changes, or for any metric but time its count_changes.
  Metric metric;
  std::size_t commit;
  std::size_t first;
  std::size_t last;
  double ratio;
};

/// All that one commit changed.
struct CommitFinding {
  std::size_t commit = 0;
  std::size_t first = 0;  ///< With `last`, the commits that all its changes suspect.
  std::size_t last = 0;
  std::vector<ListedChange> changes;  ///< The largest first.
  double weight = 0;
  bool is_undone = false;  ///< All of it, and soon.
};

struct History {
  /// The line of first parents from the oldest recorded commit to the newest.
  std::vector<HistoryCommit> commits;
  Strings machines;
  std::vector<HistorySeries> series;  ///< In the order of their ids.
  std::string commit_url;  ///< Followed by a commit's id, an http(s) link to it; or empty.
  Strings notes;           ///< Each damaged note that was skipped, among other things.
  Strings errors;          ///< Why there is no history to show.
  std::vector<CommitFinding> findings;  ///< The weightiest first.
  std::size_t unlisted = 0;             ///< Changes that the filter left out.
};

struct HistoryFilter {
  double least_size = 0;
  bool worse_only = false;
  std::optional<std::size_t> top;
  std::optional<std::int64_t> since;  ///< With `until`, in seconds since 1970.
  std::optional<std::int64_t> until;
};

/// Sets the findings, and each change's fate but for `accepted`. Call it once.
void list_findings(History& history, const HistoryFilter& filter);

const ChangeFate& fate_of(const History& history, const ListedChange& change);

inline constexpr std::int64_t kSecondsPerDay = 86'400;

/// The start in UTC of a day such as "2025-03-31". Throws Error for anything else.
std::int64_t parse_day(std::string_view text);
std::string format_day(std::int64_t date);

/// One figure for each recorded commit, by the paired ratios where there are any.
std::vector<double> trend_of(const HistorySeries& series);

/// The start of its id, and its subject.
std::string title_of(const HistoryCommit& commit);

/// A count's change as a share, however small; empty from zero.
std::string count_change_of(const Count& before, const Count& after);

/// "12.5 -> 20", with the arrow given.
std::string counter_values(double before, double after, std::string_view arrow = "->");

/// Each finding, with all its changes or the largest. It leaves the errors to the caller.
std::string history_terminal(const History& history, bool verbose);

/// A table that fits a comment.
std::string history_markdown(const History& history);

/// A passing case for each benchmark, with its changes as its output: the past fails nothing.
std::string history_junit(const History& history);

/// One self-contained page with a chart for each benchmark, its changes linked to their commits.
std::string history_html(const History& history);

/// All of it, as docs/history.md describes.
std::string history_json(const History& history);

}  // namespace flopgate
