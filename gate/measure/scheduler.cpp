#include "measure/scheduler.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "system/clock.hpp"
#include "text/strings.hpp"

namespace flopgate {
namespace {

// A change of exactly the tolerance is never decided, and must not take a large suite's budget.
constexpr int kMostRounds = 600;

// The default budget lets even the slowest benchmarks be failed and confirmed.
constexpr double kLeastBudget = 60;
constexpr double kBudgetPerBenchmark = 10;
constexpr double kRoundsInBudget = 50;

}  // namespace

void sample_until_settled(std::vector<std::unique_ptr<Series>> open,
                          std::optional<double> budget_seconds, Progress& progress) {
  const std::size_t total = open.size();
  if (total > 0) progress.stage("timing " + counted(total, "benchmark"));
  const Stopwatch stopwatch;
  std::size_t settled = 0;
  for (int round = 1; round <= kMostRounds && !open.empty(); ++round) {
    for (std::unique_ptr<Series>& series : open) {
      if (budget_seconds && stopwatch.seconds() > *budget_seconds) return;
      progress.update(fmt::format("timing, round {}, {} of {} decided: {}", round, settled, total,
                                  series->subject.id().name));
      const Stopwatch turn;
      const bool needs_more = series->sample();
      series->subject.seconds += turn.seconds();
      if (needs_more) continue;
      series.reset();
      ++settled;
    }
    std::erase(open, nullptr);
    if (!budget_seconds) {
      budget_seconds = std::max({kLeastBudget, kBudgetPerBenchmark * static_cast<double>(total),
                                 kRoundsInBudget * stopwatch.seconds()});
    }
  }
}

}  // namespace flopgate
