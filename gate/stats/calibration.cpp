#include "stats/calibration.hpp"

#include <algorithm>
#include <random>

#include "stats/sequential.hpp"

namespace flopgate {
namespace {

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
