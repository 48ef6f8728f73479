#include "stats/stopping_rule.hpp"

#include "stats/sequential.hpp"

namespace flopgate {
namespace {

// The fewest that give an interval at kMissRisk.
constexpr std::size_t kConfirmingPairs = 8;

// An improvement cannot fail the gate, so proving one is worth only so many pairs.
constexpr std::size_t kPairsToProveImprovement = 24;

Conclusion conclude_from(const std::vector<double>& ratios, Sampling kind, const Band& band,
                         double risk) {
  const Estimate estimate = estimate_paired(ratios, band, risk);
  const bool may_be_better = estimate.finding == Finding::kSame && !band.holds(estimate.ratio) &&
                             ratios.size() < kPairsToProveImprovement;
  const bool open = estimate.finding == Finding::kUndecided || may_be_better;
  return {estimate, kind, open ? std::optional(kind) : std::nullopt};
}

}  // namespace

Conclusion conclude(const Ratios& ratios, const Band& band, double false_alarm_risk) {
  if (ratios.shared.empty()) {
    return conclude_from(ratios.alone, Sampling::kAlone, band, false_alarm_risk);
  }
  Conclusion shared = conclude_from(ratios.shared, Sampling::kShared, band, false_alarm_risk);
  if (shared.estimate.finding != Finding::kWorse) return shared;

  if (ratios.alone.size() >= kConfirmingPairs) {
    const Conclusion alone = conclude_from(ratios.alone, Sampling::kAlone, band, false_alarm_risk);
    const bool overstated = alone.estimate.interval->high < shared.estimate.interval->low;
    if (overstated) return alone;
    if (band.fails(alone.estimate.ratio)) return shared;
  }
  shared.estimate.finding = Finding::kUndecided;
  shared.next = Sampling::kAlone;
  return shared;
}

}  // namespace flopgate
