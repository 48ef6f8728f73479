#include "stats/stopping_rule.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "stats/intervals.hpp"

namespace flopgate {
namespace {

// A pair is calm if its two figures are, on average, within 10% of the quickest quarter so far.
constexpr double kCalmProduct = 1.1 * 1.1;
constexpr double kCalmShareOfRisk = 0.25;
constexpr double kSteadyShareOfRisk = 0.5;

// Where steady launches are not expected, they can only fail a change.
constexpr double kApartShareOfRisk = 0.2;
constexpr double kMeanShareOfRisk = 0.1;

// That launches in turn confirm a slowdown which only the sharing of a core made.
constexpr double kConfirmingRisk = 0.1;
constexpr std::size_t kConfirmingPairs = 5;

// Fewer would miss, more than one time in ten, data that slows two launches in five.
constexpr std::size_t kPairsIfSameCode = 6;

// A false improvement misleads, but blocks nobody.
constexpr double kBetterRiskFactor = 10;

// An improvement cannot fail the gate, so proving one is worth only so many pairs.
constexpr std::size_t kPairsToProveImprovement = 32;

Conclusion conclude_from(const Pairs& pairs, Sampling kind, const Band& band, const Risks& risks) {
  const Estimate estimate = pairs.estimate(band, risks);
  const bool may_be_better = estimate.finding == Finding::kSame && !band.holds(estimate.ratio) &&
                             pairs.size() < kPairsToProveImprovement;
  const bool open = estimate.finding == Finding::kUndecided || may_be_better;
  return {estimate, kind, open ? std::optional(kind) : std::nullopt};
}

// Replays the stopping rule on pairs drawn from those measured.
std::size_t pairs_to_clear(const Pairs& same, const Band& band, const Risks& risks,
                           std::size_t most, std::mt19937& random) {
  std::uniform_int_distribution<std::size_t> pick(0, same.size() - 1);
  Pairs replay;
  while (replay.size() < most) {
    const std::size_t i = pick(random);
    replay.add(same.bases()[i], same.heads()[i]);
    if (replay.estimate(band, risks).finding == Finding::kSame) return replay.size();
  }
  return most + 1;
}

}  // namespace

void Pairs::add(double base, double head) {
  bases_.push_back(base);
  heads_.push_back(head);
  ratios_.push_back(ratio_of(base, head));
  if (base > 0 && head > 0) logs_.push_back(std::log(ratios_.back()));
  // The product is the same whichever side the noise hit, so choosing by it favours neither.
  const double product = base * head;
  sorted_products_.insert(std::ranges::lower_bound(sorted_products_, product), product);
  if (product <= kCalmProduct * sorted_products_[sorted_products_.size() / 4]) {
    calm_ratios_.push_back(ratios_.back());
  }
}

Estimate Pairs::estimate(const Band& band, const Risks& risks) const {
  Risks rest = risks;
  rest.false_alarm *= 1 - kMeanShareOfRisk;
  Estimate estimate = estimate_typical(band, rest);
  if (risks.expects_same && estimate.finding != Finding::kWorse) {
    const auto scaled = [&](double factor) {
      return Band{std::pow(std::max(band.low, 0.0), factor), std::pow(band.high, factor),
                  band.fails_below, band.fails_above};
    };
    if (size() < kPairsIfSameCode) {
      estimate.finding = Finding::kUndecided;
    } else if (estimate.finding == Finding::kUndecided && !scaled(0.5).fails(estimate.ratio) &&
               estimate_paired(ratios_, scaled(2), {0}).finding == Finding::kSame) {
      // A median alone would clear a real slowdown by luck where the noise is large.
      estimate.finding = Finding::kSame;
    }
  }
  estimate = weigh_mean(estimate, band, risks.false_alarm * kMeanShareOfRisk);
  if (estimate.finding == Finding::kBetter) {
    rest.false_alarm *= kBetterRiskFactor;
    const Band unchanged{1, 1, estimate.ratio<1, estimate.ratio> 1};
    if (estimate_typical(unchanged, rest).finding != Finding::kWorse)
      estimate.finding = Finding::kSame;
  }
  return estimate;
}

// Users pay the mean. And where layouts make a few ratios very small, most can be large by chance.
Estimate Pairs::weigh_mean(Estimate typical, const Band& band, double risk) const {
  if (logs_.size() < size()) return typical;
  for (const double sign : {1.0, -1.0}) {
    if (sign > 0 ? !band.fails_above : !band.fails_below || band.low <= 0) continue;
    std::vector<double> logs = logs_;
    for (double& log : logs) log *= sign;
    const double edge = sign * std::log(sign > 0 ? band.high : band.low);
    if (!clipped_mean_exceeds(logs, edge)) continue;
    if (typical.finding == Finding::kWorse) return typical;
    typical.finding = Finding::kUndecided;
    if (!proves_clipped_mean_exceeds(logs, edge, risk / band.failing_ends())) return typical;
    const double near = std::exp(sign * clipped_mean_bound(logs, edge, risk / band.failing_ends()));
    const double far = std::exp(sign * std::ranges::max(logs));
    const Interval interval{std::min(near, far), std::max(near, far)};
    const double mean =
        std::reduce(heads_.begin(), heads_.end()) / std::reduce(bases_.begin(), bases_.end());
    return {Finding::kWorse, std::clamp(mean, interval.low, interval.high), interval};
  }
  if (typical.finding == Finding::kWorse) typical.finding = Finding::kUndecided;
  return typical;
}

Estimate Pairs::estimate_typical(const Band& band, const Risks& risks) const {
  const Risks apart = risks.expects_steady ? Risks{risks.false_alarm * kSteadyShareOfRisk,
                                                   risks.miss * kSteadyShareOfRisk}
                                           : Risks{risks.false_alarm * kApartShareOfRisk, 0};
  const auto part = [&](double share) {
    return Risks{(risks.false_alarm - apart.false_alarm) * share,
                 (risks.miss - apart.miss) * share};
  };
  const Estimate all = estimate_paired(ratios_, band, part(1 - kCalmShareOfRisk));
  if (all.finding == Finding::kUndecided) {
    const Estimate steady = estimate_by_separation(bases_, heads_, all.ratio, band, apart);
    if (steady.finding != Finding::kUndecided) return steady;
  }
  if (all.finding != Finding::kUndecided || calm_ratios_.empty()) return all;
  // The rest must lean the same way, or a side that is slow in most launches could hide in them.
  const Estimate calm = estimate_paired(calm_ratios_, band, part(kCalmShareOfRisk));
  const bool agrees = band.fails(calm.ratio) == band.fails(all.ratio);
  return calm.finding != Finding::kUndecided && agrees ? calm : all;
}

Conclusion conclude(const PairsByKind& evidence, const Band& band, const Risks& risks) {
  if (evidence.shared.size() == 0)
    return conclude_from(evidence.alone, Sampling::kAlone, band, risks);
  Conclusion shared = conclude_from(evidence.shared, Sampling::kShared, band, risks);
  if (shared.estimate.finding != Finding::kWorse) return shared;

  if (evidence.alone.size() >= kConfirmingPairs) {
    // Once a slowdown has been seen, a short sample no longer clears it.
    const Conclusion alone =
        conclude_from(evidence.alone, Sampling::kAlone, band, {risks.false_alarm});
    const bool overstated = alone.estimate.interval->high < shared.estimate.interval->low;
    if (overstated) return alone;
    if (evidence.alone.estimate(band, {kConfirmingRisk, 0}).finding == Finding::kWorse)
      return shared;
    if (alone.estimate.finding == Finding::kSame) return alone;
    shared.estimate = alone.estimate;
    shared.basis = Sampling::kAlone;
  }
  shared.estimate.finding = Finding::kUndecided;
  shared.next = Sampling::kAlone;
  return shared;
}

std::optional<Calibration> smallest_tolerance(const Pairs& same, std::size_t most_pairs,
                                              bool expects_steady) {
  const Risks risks{.false_alarm = 0, .expects_steady = expects_steady};
  constexpr std::size_t kReplays = 50;
  std::mt19937 random(1);
  // A lasting difference between two equal builds could as well have gone the other way.
  const Interval bias = median_interval(same.ratios(), 0.1);
  for (const double tolerance :
       {0.005, 0.01, 0.02, 0.03, 0.05, 0.08, 0.1, 0.15, 0.2, 0.3, 0.5, 1.0}) {
    const Band band{1 / (1 + tolerance), 1 + tolerance};
    if (!band.holds(bias.low) || !band.holds(bias.high)) continue;
    std::vector<std::size_t> needed(kReplays);
    for (std::size_t& pairs : needed) pairs = pairs_to_clear(same, band, risks, most_pairs, random);
    std::ranges::sort(needed);
    const std::size_t pairs = needed[kReplays * 9 / 10];
    if (pairs <= most_pairs) return Calibration{tolerance, pairs};
  }
  return std::nullopt;
}

}  // namespace flopgate
