#pragma once

#include <optional>

#include "stats/stopping_rule.hpp"

namespace flopgate {

struct Calibration {
  double tolerance;
  std::size_t pairs;  ///< What nine in ten clean changes need to be cleared at that tolerance.
};

/// The smallest round tolerance at which noise like that of `same`, pairs from one commit against
/// itself, lets nine in ten clean changes be cleared within `most_pairs`. Nothing if none does.
std::optional<Calibration> smallest_tolerance(const Pairs& same, std::size_t most_pairs,
                                              bool expects_steady = false);

}  // namespace flopgate
