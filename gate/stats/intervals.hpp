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

// Inference on the mean of log ratios, each clipped at a factor of two from the figure in question.
// The gambler now stakes more on a larger ratio, so the slow launches of a head that is slow only
// sometimes outweigh the rest. The clipping keeps one disturbed launch from deciding anything.

/// Whether that mean is above `centre`.
bool clipped_mean_exceeds(const std::vector<double>& logs, double centre);

/// Whether that is proven, now or after any further samples, with at most this risk.
bool proves_clipped_mean_exceeds(const std::vector<double>& logs, double centre, double risk);

/// The largest centre of which it is proven; it must be of `known`.
double clipped_mean_bound(const std::vector<double>& logs, double known, double risk);

// Inference from launches so steady that those of the two sides do not overlap.
//
// If the head's launches are the base's noise times at most r, the chance that all n of them exceed
// r times every one of the base's n is at most 1 / C(2n, n). More launches can only end such a
// separation, so looking again adds no risk.

/// Judges as many figures of the head as of the base, at least one, by their extremes.
Estimate estimate_by_separation(const std::vector<double>& bases, const std::vector<double>& heads,
                                double ratio, const Band& band, const Risks& risks);

}  // namespace flopgate
