// Where the code changed a benchmark's time, from its times on any machines and from whatever
// ratios were measured side by side. docs/history.md gives the method.
#pragma once

#include "history/levels.hpp"
#include "stats/estimate.hpp"

namespace flopgate {

/// A commit's time over an earlier one's, both measured at once. All figures are positive.
struct PairedRatio {
  std::size_t first;  ///< The commit that follows the earlier one.
  std::size_t commit;
  double ratio;
  Interval interval;
  bool fails_gate = false;
};

struct TimeStep {
  std::size_t commit;  ///< The likeliest first one with the new time.
  std::size_t first;   ///< With `last`, the commits that hold the cause with 95% odds.
  std::size_t last;
  double size;  ///< The logarithm of its ratio.
  double chance;
  bool is_paired;
};

struct TimeSteps {
  std::vector<TimeStep> steps;  ///< In the order of their commits.
  ByMachine levels;             ///< What each machine takes for the code before all steps.
  bool is_restless = false;     ///< Its level moves so often that no move stands out.
};

/// Both lists are in the order of the commits, and may hold a commit several times.
TimeSteps find_time_steps(const std::vector<LogTime>& times,
                          const std::vector<PairedRatio>& ratios);

}  // namespace flopgate
