// Comparing two sets of repetitions that were not taken side by side.
#pragma once

#include <vector>

#include "stats/estimate.hpp"

namespace flopgate {

struct Summary {
  double centre;
  double standard_error = 0;
  double degrees_of_freedom = 0;  ///< Zero for a single run.
  Interval range{centre, centre};
};

/// The 20% trimmed mean of at least one value, with Yuen's error, so one outlier hides nothing.
Summary summarise(std::vector<double> values);

/// For a file that holds only the mean and standard deviation of `count` repetitions.
Summary summarise(double mean, double deviation, double count);

/// Welch's test on the ratio. Where repetitions are too few for that, a change still fails if the
/// two ranges lie 20% further apart than the band allows.
Estimate estimate_unpaired(const Summary& base, const Summary& head, const Band& band,
                           double false_alarm_risk);

}  // namespace flopgate
