// Lasting shifts in a series of times that were not measured side by side.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "stats/levels.hpp"

namespace flopgate {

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

}  // namespace flopgate
