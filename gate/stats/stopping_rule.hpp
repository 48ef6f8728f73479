// When to stop sampling a benchmark, and which kind of sample to take until then.
#pragma once

#include <vector>

#include "stats/estimate.hpp"

namespace flopgate {

enum class Sampling {
  kShared,  ///< Both sides at once on one core: precise, but they compete for its cache.
  kAlone,   ///< One after the other.
};

/// The ratios taken so far.
struct Ratios {
  std::vector<double> shared;
  std::vector<double> alone;
};

struct Conclusion {
  Estimate estimate;
  Sampling basis;                ///< The samples that the estimate comes from.
  std::optional<Sampling> next;  ///< Nothing once it is settled.
};

/// What at least one ratio shows. A slowdown seen on a shared core stands only once launches alone
/// show it too, and gives way to their figure where they prove it overstated.
Conclusion conclude(const Ratios& ratios, const Band& band, double false_alarm_risk);

}  // namespace flopgate
