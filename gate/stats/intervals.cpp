#include "stats/intervals.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

namespace flopgate {
namespace {

struct Bet {
  double win_chance;  // what this part of the stake believes
  double share;
};

// The all-in bet decides a clear case in the fewest samples; the careful ones survive outliers and
// decide close cases.
constexpr std::array<Bet, 6> kBets = {
    {{1.0, 0.38}, {0.93, 0.17}, {0.84, 0.15}, {0.75, 0.1}, {0.67, 0.1}, {0.6, 0.1}}};

double wealth(std::size_t wins, std::size_t losses) {
  double total = 0;
  for (const Bet& bet : kBets) {
    const double gained = static_cast<double>(wins) * std::log(2 * bet.win_chance);
    const double lost =
        losses == 0 ? 0 : static_cast<double>(losses) * std::log(2 * (1 - bet.win_chance));
    total += bet.share * std::exp(gained + lost);
  }
  return total;
}

// From -1 to 1.
double clipped(double log, double centre) {
  return std::clamp((log - centre) / std::numbers::ln2, -1.0, 1.0);
}

}  // namespace

bool clipped_mean_exceeds(const std::vector<double>& logs, double centre) {
  double sum = 0;
  for (const double log : logs) sum += clipped(log, centre);
  return sum > 0;
}

bool proves_clipped_mean_exceeds(const std::vector<double>& logs, double centre, double risk) {
  constexpr std::array kStakes = {0.95, 0.6, 0.25};
  double total = 0;
  for (const double stake : kStakes) {
    double gained = 0;
    for (const double log : logs) gained += std::log1p(stake * clipped(log, centre));
    total += std::exp(gained) / kStakes.size();
  }
  return total * risk >= 1;
}

double clipped_mean_bound(const std::vector<double>& logs, double known, double risk) {
  for (int halvings = 0; halvings < 16; ++halvings) {
    const double step = std::ldexp(4.0, -halvings);
    if (proves_clipped_mean_exceeds(logs, known + step, risk)) known += step;
  }
  return known;
}

Interval median_interval(std::vector<double> samples, double risk) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const std::size_t n = samples.size();
  std::ranges::sort(samples);
  Interval interval{-kInfinity, kInfinity};
  for (std::size_t losses = 0; 2 * losses < n && wealth(n - losses, losses) * risk >= 1; ++losses) {
    interval = {samples[losses], samples[n - 1 - losses]};
  }
  return interval;
}

Estimate estimate_paired(const std::vector<double>& ratios, const Band& band, const Risks& risks) {
  Estimate estimate =
      decide(median(ratios), median_interval(ratios, risks.false_alarm / band.failing_ends()),
             median_interval(ratios, risks.miss), band);
  const auto [least, most] = std::ranges::minmax(ratios);
  estimate.interval = {std::max(estimate.interval->low, least),
                       std::min(estimate.interval->high, most)};
  return estimate;
}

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
