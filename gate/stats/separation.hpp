// Inference from launches so steady that those of the two sides do not overlap.
//
// If the head's launches are the base's noise times at most r, the chance that all n of them exceed
// r times every one of the base's n is at most 1 / C(2n, n). More launches can only end such a
// separation, so looking again adds no risk.
#pragma once

#include <vector>

#include "stats/estimate.hpp"

namespace flopgate {

/// Judges as many figures of the head as of the base, at least one, by their extremes.
Estimate estimate_by_separation(const std::vector<double>& bases, const std::vector<double>& heads,
                                double ratio, const Band& band, const Risks& risks);

}  // namespace flopgate
