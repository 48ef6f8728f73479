#include "verdict/bisection.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace flopgate {

Boundary find_boundary(std::size_t count, const std::function<Mark(std::size_t)>& test) {
  std::set<std::size_t> tested = {0, count - 1};  // the boundary, and those skipped within it
  while (true) {
    // Broken commits come in runs, so the middle of the widest gap is the likeliest to build.
    Boundary widest{0, 0};
    for (auto low = tested.begin(), high = std::next(low); high != tested.end(); low = high++) {
      if (*high - *low > widest.bad - widest.good) widest = {*low, *high};
    }
    if (widest.bad - widest.good < 2) return {*tested.begin(), *tested.rbegin()};
    const auto middle = tested.insert((widest.good + widest.bad) / 2).first;
    const Mark mark = test(*middle);
    if (mark == Mark::kGood) tested.erase(tested.begin(), middle);
    if (mark == Mark::kBad) tested.erase(std::next(middle), tested.end());
  }
}

const RecordedCount* find_count(const RecordedBenchmark& benchmark, Metric metric) {
  const auto found = std::ranges::find(benchmark.counts, metric, &RecordedCount::metric);
  return found == benchmark.counts.end() ? nullptr : &*found;
}

std::optional<Difference> difference_in(const RecordedBenchmark& benchmark, Metric metric) {
  if (metric == Metric::kTime) {
    if (!benchmark.paired) return std::nullopt;
    const double ratio = benchmark.paired->ratio;
    return Difference{*benchmark.nanoseconds / ratio, *benchmark.nanoseconds, ratio,
                      benchmark.paired->interval};
  }
  const RecordedCount* recorded = find_count(benchmark, metric);
  if (recorded == nullptr || !recorded->base) return std::nullopt;
  Difference difference{*recorded->base, recorded->count};
  const double ratio = ratio_of(recorded->base->to_double(), recorded->count.to_double());
  if (std::isfinite(ratio)) difference.ratio = ratio;
  return difference;
}

}  // namespace flopgate
