#include "stats/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace flopgate {

double median(std::vector<double> values) {
  std::ranges::sort(values);
  const double lower = values[(values.size() - 1) / 2];
  const double upper = values[values.size() / 2];
  return std::isinf(lower) ? lower : lower + (upper - lower) / 2;
}

double ratio_of(double base, double head) {
  if (base == head) return 1;
  if (base == 0) return std::copysign(std::numeric_limits<double>::infinity(), head);
  return base > 0 ? head / base : 2 - head / base;
}

bool is_too_bad_to_pass(const Estimate& estimate, std::size_t samples, const Band& band,
                        double far) {
  constexpr std::size_t kSeveral = 5;
  if (estimate.finding != Finding::kUndecided || !band.fails(estimate.ratio)) return false;
  const bool above = estimate.ratio > band.high;
  if (above ? estimate.ratio > band.high * far : estimate.ratio * far < band.low) return true;
  return samples >= kSeveral && estimate.interval &&
         (above ? estimate.interval->low > band.high : estimate.interval->high < band.low);
}

Estimate decide(double ratio, const Interval& strict, const Interval& loose, const Band& band) {
  if (band.fails(ratio)) {
    const bool above = ratio > band.high;
    const bool proven = above ? strict.low > band.high : strict.high < band.low;
    return {proven ? Finding::kWorse : Finding::kUndecided, ratio,
            above ? Interval{strict.low, loose.high} : Interval{loose.low, strict.high}};
  }
  if (band.fails(loose.low) || band.fails(loose.high)) return {Finding::kUndecided, ratio, loose};
  const bool improved = !band.holds(ratio) && (loose.high < 1 || loose.low > 1);
  return {improved ? Finding::kBetter : Finding::kSame, ratio, loose};
}

}  // namespace flopgate
