// A History or a Bisection in each format.
#pragma once

#include <string>
#include <vector>

#include "history/bisect.hpp"
#include "history/history.hpp"

namespace flopgate {

// What the outputs of `flopgate history` for people say, apart from how each shows it.

struct HistoryRow {
  std::size_t series;
  std::size_t commit;
  std::string metric;
  std::string change;      ///< "+5.1%"
  std::string values;      ///< "1 ms -> 1.05 ms"
  std::string confidence;  ///< "99.9%, paired"; "exact" for a count.
  std::string range;       ///< "A..B" as git reads it, where more than one commit may be the cause.
};

struct HistoryWords {
  std::string summary;
  Strings names;                 ///< Of each series, with its home if another has the same name.
  std::vector<HistoryRow> rows;  ///< The latest commit's first.
  Strings notes;                 ///< The history's own, and each commit that is broken.
};

HistoryWords words_of(const History& history);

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

/// It leaves the errors to the caller.
std::string bisection_terminal(const Bisection& bisection);

std::string bisection_json(const Bisection& bisection);

}  // namespace flopgate
