#include "sampling/second_look.hpp"

#include <algorithm>

#include "evidence/comparison.hpp"
#include "sampling/method.hpp"
#include "stats/intervals.hpp"

namespace flopgate {
namespace {

constexpr std::size_t kPairsOfALook = 3;

// Beyond the tolerance, as one launch of each side is noisy.
constexpr double kSoloHint = 1.15;

Finding finding_on_time(const BenchmarkPair& pair, const Sides& sides) {
  const NoisyMetric time = noisy_metrics_of(pair, sides).front();
  const auto found = needs_pairs(pair, time, sides) ? compare(pair, time, sides) : std::nullopt;
  return found ? found->estimate.finding : Finding::kUndecided;
}

// A sample's ratio, over the most that passes.
double excess_in(const Sample& sample, const BenchmarkPair& pair, const Sides& sides) {
  const NoisyMetric time = noisy_metrics_of(pair, sides).front();
  return time_ratio(pair, sample) /
         time.band(median(time.figures(sample.base, pair.is_pinned))).high;
}

// By the geometric mean, so that one noisy pair does not end a look that the others support.
bool disagrees(const BenchmarkPair& pair, const BenchmarkPair& look, const Sides& sides) {
  double excess = 1;
  for (const Sample& sample : look.samples) excess *= excess_in(sample, look, sides);
  return look.samples.empty() || (excess > 1) != (finding_on_time(pair, sides) == Finding::kWorse);
}

// Only then can one side meet a cost that the other does not reach.
bool head_runs_more(const BenchmarkPair& pair) {
  return 2 * std::ranges::count_if(pair.samples,
                                   [](const Sample& sample) {
                                     return sample.head.front().iterations >
                                            sample.base.front().iterations;
                                   }) >
         std::ssize(pair.samples);
}

}  // namespace

std::optional<BenchmarkPair> second_look_at(const BenchmarkPair& pair, const Sides& sides) {
  const Finding finding = pair.both_ran() ? finding_on_time(pair, sides) : Finding::kUndecided;
  if (finding == Finding::kUndecided) return std::nullopt;
  const bool is_worse = finding == Finding::kWorse;
  const bool runs_long =
      may_hide_rare_cost(pair) && (is_worse ? head_runs_more(pair) : pair.is_touched != false);
  const Sample solo{Sampling::kAlone, pair.base->result.runs, pair.head->result.runs};
  const bool runs_in_turn = !is_worse && pair.is_pinned && pair.policy.method == Method::kAuto &&
                            pair.is_touched != false && excess_in(solo, pair, sides) > kSoloHint;
  if (!runs_long && !runs_in_turn) return std::nullopt;
  BenchmarkPair look{.base = pair.base,
                     .head = pair.head,
                     .policy = pair.policy,
                     .varies_layout = pair.varies_layout,
                     .runs_long = runs_long};
  if (runs_in_turn) look.head->keeps_one_core_busy = false;
  return look;
}

bool wants_to_look_on(const BenchmarkPair& pair, const BenchmarkPair& look, const Sides& sides) {
  return look.samples.size() < kPairsOfALook && disagrees(pair, look, sides);
}

bool follow_second_look(BenchmarkPair& pair, const BenchmarkPair& look, const Sides& sides) {
  pair.seconds += look.seconds;
  if (look.head_ran() && (look.samples.size() < kPairsOfALook || !disagrees(pair, look, sides)))
    return false;
  // The look's own pairs were picked for what they showed, so they are no evidence.
  pair.samples.clear();
  pair.runs_long = look.runs_long;
  pair.head->keeps_one_core_busy = look.head->keeps_one_core_busy;
  return true;
}

}  // namespace flopgate
