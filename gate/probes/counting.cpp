#include "probes/counting.hpp"

#include <algorithm>
#include <list>

#include "text/error.hpp"

namespace flopgate {
namespace {

// Threads that wait for each other vary their instructions a little.
constexpr double kRepeatsWithin = 0.001;
constexpr int kMostCounts = 5;

// Both sides at once, as no count depends on the clock. One that cannot be counted drops out.
void count_once(std::vector<Benchmark*>& sides, const Counting& counting, int earlier) {
  std::list<PendingCount> pending;
  for (Benchmark* side : sides) pending.push_back(counting.start(*side, earlier));
  for (Benchmark* side : sides) {
    const auto finish = [&] {
      try {
        return pending.front()();
      } catch (const std::runtime_error&) {
        // A base that cannot be counted excuses the head, so one failure is not believed.
        return counting.start(*side, earlier)();
      }
    };
    try {
      side->observations.push_back(finish());
    } catch (const Error& error) {
      for (const Metric metric : counting.metrics) side->unobservable[metric] = error.what();
      std::erase_if(side->observations, [&](const Observation& one) {
        return one.counts.contains(counting.metrics[0]);
      });
    }
    pending.pop_front();
  }
  std::erase_if(sides,
                [&](auto* side) { return side->unobservable.contains(counting.metrics[0]); });
}

bool repeats(const Benchmark& side, Metric metric) {
  const std::vector<double> counts = side.counts_of(metric);
  const auto [least, most] = std::ranges::minmax(counts);
  return counts.size() > 1 && most - least <= kRepeatsWithin * least;
}

}  // namespace

void count_sides(BenchmarkPair& pair, const Sides& sides, const Counting& counting,
                 const WouldFail& would_fail) {
  std::vector<Benchmark*> open = {&*pair.head};
  if (pair.both_ran()) open.push_back(&*pair.base);
  const auto all_repeat = [&] {
    return std::ranges::all_of(open, [&](const Benchmark* side) {
      return std::ranges::all_of(counting.metrics, [&](Metric one) { return repeats(*side, one); });
    });
  };
  count_once(open, counting, 0);
  for (int earlier = 1;
       earlier < kMostCounts && would_fail(pair, sides, counting.metrics) && !all_repeat();
       ++earlier) {
    count_once(open, counting, earlier);
    // Lazy set-up in the first iteration must not fail a benchmark.
    if (earlier > 1 || !counting.first_is_cold || all_repeat()) continue;
    for (Benchmark* side : open) side->observations.erase(side->observations.end() - 2);
  }
}

}  // namespace flopgate
