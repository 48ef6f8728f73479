// Lasting shifts in a series of times that were not measured side by side.
#pragma once

#include <cstddef>
#include <map>
#include <span>

#include "stats/estimate.hpp"

namespace flopgate {

/// The logarithm of a time. Lists of them are in the order of the commits.
struct LogTime {
  std::size_t commit;
  std::size_t machine;
  double value;
  double deviation = 0;  ///< Of its machine's noise.
};

using ByMachine = std::map<std::size_t, double>;

double loss_of(const LogTime& time, double level);

/// Sets each deviation, from the differences between a machine's successive figures.
void estimate_noise(std::vector<LogTime>& times);

/// Each machine's level, once `step` is taken off the figures from `split` on.
ByMachine machine_levels(std::span<const LogTime> times, std::size_t split = 0, double step = 0);

/// A place for a shift: after the commit `from`, and no later than `commit`.
struct ShiftPlace {
  std::size_t from;
  std::size_t commit;
  double weight;  ///< How likely it is. Those of one shift sum to 1.
};

struct LevelShift {
  double size;
  double chance;  ///< That noise puts one as clear into a flat series of this length.
  std::vector<ShiftPlace> places;
};

/// The most that the chance of a reported change may be.
inline constexpr double kFalseChangeRisk = 0.002;

/// The chance that any figure of a series lies so many deviations out. A short series counts as
/// 200 figures, so that two outliers at its end never make a shift.
double chance_in_series(double deviations, std::size_t length);

/// There must be a figure, and the deviations must be set.
std::vector<LevelShift> find_level_shifts(std::span<const LogTime> times);

// Where the code changed a benchmark's time, from its times on any machines and from whatever
// ratios were measured side by side. docs/history.md gives the method and its error rates.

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
};

/// Both lists are in the order of the commits, and may hold a commit several times.
TimeSteps find_time_steps(const std::vector<LogTime>& times,
                          const std::vector<PairedRatio>& ratios);

}  // namespace flopgate
