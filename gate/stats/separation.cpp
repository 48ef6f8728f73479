#include "stats/separation.hpp"

#include <algorithm>
#include <limits>

namespace flopgate {

Estimate estimate_by_separation(const std::vector<double>& bases, const std::vector<double>& heads,
                                double ratio, const Band& band, const Risks& risks) {
  const auto [least_base, most_base] = std::ranges::minmax(bases);
  const auto [least_head, most_head] = std::ranges::minmax(heads);
  if (least_base <= 0 || least_head <= 0) return {Finding::kUndecided, ratio};

  double orders = 1;  // C(2n, n)
  for (std::size_t i = 1; i <= bases.size(); ++i) {
    orders *= static_cast<double>(bases.size() + i) / static_cast<double>(i);
  }
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Interval extremes{least_head / most_base, most_head / least_base};
  const auto at = [&](double risk) {
    return orders * risk >= 1 ? extremes : Interval{-kInfinity, kInfinity};
  };
  Estimate estimate =
      decide(ratio, at(risks.false_alarm / band.failing_ends()), at(risks.miss), band);
  estimate.interval = extremes;
  return estimate;
}

}  // namespace flopgate
