// The search for the commit that changed a figure, and the one value that reports it.
#pragma once

#include "history/history.hpp"
#include "history/record.hpp"
#include "stages/stages.hpp"

namespace flopgate {

/// How a figure differs between two commits. Times are in nanoseconds.
struct Difference {
  Value before;
  Value after;
  std::optional<double> ratio;
  std::optional<Interval> interval;
};

enum class Mark { kGood, kBad, kSkipped };

struct BisectionStep {
  HistoryCommit commit;  ///< With its failure, if it was skipped.
  Mark mark;
  Difference difference;  ///< From the good commit.
};

/// A commit that was confirmed beside its parent.
struct Culprit {
  HistoryCommit commit;
  Difference difference;
  std::string accepted;  ///< The permission for it, with its reason.
};

struct Bisection {
  enum class Result {
    kFound,
    kRange,      ///< One or more of the suspects did it.
    kNoChange,   ///< Nothing is worse at the bad commit.
    kUndecided,  ///< The samples cannot tell whether something is.
    kError,
  };

  Result result = Result::kError;
  std::string good;
  std::string bad;
  std::optional<BenchmarkId> id;  ///< What was followed.
  Metric metric = Metric::kTime;
  std::string counter;  ///< Its name, for Metric::kCounter.
  std::optional<Difference> overall;
  std::vector<HistoryCommit> suspects;     ///< Oldest first. Only the culprit, if it was found.
  std::optional<Difference> confirmation;  ///< Across the suspects, from fresh launches.
  /// All that were found, oldest first. The result is of one that nobody accepted, if there is any.
  std::vector<Culprit> culprits;
  std::vector<BisectionStep> steps;
  Strings notes;
  Strings errors;
};

/// Places on a line of commits: all between them were skipped.
struct Boundary {
  std::size_t good;
  std::size_t bad;
};

/// The first of `count` commits is good and the last is bad. None is tested twice.
Boundary find_boundary(std::size_t count, const std::function<Mark(std::size_t)>& test);

struct BisectOptions {
  std::string good;
  std::string bad;
  Scope scope;
  bool follows_time = true;
  bool follows_flops = true;        ///< Which come first, if both have changed.
  std::optional<double> tolerance;  ///< For time, in place of the policy's.
  std::optional<Metric> only;       ///< Of the metrics that those two allow.
};

/// Fills in `bisection` as it goes, so that it holds the steps taken if Error is thrown.
void run_bisect(const BisectOptions& options, Bisection& bisection);

/// It leaves the errors to the caller.
std::string bisection_terminal(const Bisection& bisection);

std::string bisection_json(const Bisection& bisection);

}  // namespace flopgate
