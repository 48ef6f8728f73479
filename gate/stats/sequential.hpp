// Inference on the median of independent samples that stays valid however often one looks, and
// assumes nothing of their distribution.
//
// If the true median is at most m, a sample exceeds m with a chance of at most a half. A gambler
// who bets on each sample exceeding m then multiplies his stake by 1/risk, at any time at all, with
// a chance of at most `risk` (Ville's inequality). The interval holds each m against which he has
// not won that much.
#pragma once

#include <vector>

#include "stats/estimate.hpp"

namespace flopgate {

/// Each end is wrong, now or after any further samples, with a chance of at most `risk`. The ends
/// are infinite while there are too few samples.
Interval median_interval(std::vector<double> samples, double risk);

/// Judges at least one ratio, each from launches of its own. While there are too few for an end of
/// the interval, the most extreme one stands in for it.
Estimate estimate_paired(const std::vector<double>& ratios, const Band& band, const Risks& risks);

}  // namespace flopgate
