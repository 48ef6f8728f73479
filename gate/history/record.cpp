#include "history/record.hpp"

#include <cmath>

#include "evidence/comparison.hpp"
#include "judge/checks.hpp"

namespace flopgate {
namespace {

void record_time(RecordedBenchmark& recorded, const BenchmarkPair& pair, const Sides& sides) {
  const NoisyMetric time = noisy_metrics_of(pair, sides).front();
  const std::optional<Comparison> found =
      pair.samples.empty() ? std::nullopt : compare(pair, time, sides);
  recorded.nanoseconds = found ? found->head : median(time.figures(pair.head->result.runs));
  if (!found) return;
  const Estimate& estimate = found->estimate;
  if (estimate.interval && estimate.interval->low > 0 && std::isfinite(estimate.interval->high) &&
      estimate.ratio > 0 && std::isfinite(estimate.ratio)) {
    recorded.paired = estimate;
  }
}

void record_counts(RecordedBenchmark& recorded, const BenchmarkPair& pair, const Sides& sides) {
  const Works works = works_of(pair, sides);
  for (const auto& [metric, count] : works.head.counts) {
    recorded.counts.push_back({metric, count, count_in(&works.base.counts, metric),
                               metric == Metric::kClaimedFlops ? works.head.claim_slack : 0});
  }
  if (pair.head->observations.empty()) return;
  for (const Check& check : judge_observed(pair, sides)) {
    const auto* head = std::get_if<Count>(&check.head);
    const auto* base = std::get_if<Count>(&check.base);
    // Inconclusive: the count does not repeat.
    if (!row_of(check.metric).is_recorded || head == nullptr ||
        (check.status == Status::kInconclusive && !check.base_broken)) {
      continue;
    }
    recorded.counts.push_back({check.metric, *head,
                               base != nullptr ? std::optional(*base) : std::nullopt,
                               kExecutedSlack});
  }
}

void record_model(const ModelPair& model, const Sides& sides, std::vector<RecordedBenchmark>& all) {
  const ModelCounts base = model.base ? counts_of(*model.base) : ModelCounts{};
  const std::vector<Check> checks = judge_models({model}, sides);
  for (const auto& [component, count] : counts_of(*model.head).flops) {
    RecordedBenchmark recorded{.id = {kModelSuite, "", model.id.name(component)},
                               .counts = {{Metric::kFlops, count}}};
    if (base.flops.contains(component)) recorded.counts[0].base = base.flops.at(component);
    for (const Check& check : checks) {
      const auto* claim = std::get_if<Count>(&check.head);
      if (check.id == recorded.id && check.metric == Metric::kClaimedFlops && claim != nullptr) {
        recorded.counts.push_back({check.metric, *claim});
      }
    }
    all.push_back(std::move(recorded));
  }
}

}  // namespace

bool RecordedCount::agrees_with(const Count& other) const {
  return count == other || (slack > 0 && std::abs(count.to_double() - other.to_double()) <=
                                             slack * other.to_double());
}

std::vector<RecordedBenchmark> figures_to_record(const Evidence& evidence) {
  const Sides& sides = evidence.sides;
  std::vector<RecordedBenchmark> all;
  for (const BenchmarkPair& pair : evidence.benchmarks) {
    if (!pair.head || !pair.head->ran()) continue;
    RecordedBenchmark recorded{pair.id()};
    if (pair.base && pair.base->id != pair.id()) recorded.former_id = pair.base->id;
    record_time(recorded, pair, sides);
    record_counts(recorded, pair, sides);
    all.push_back(std::move(recorded));
  }
  for (const ModelPair& model : evidence.models) {
    if (model.head) record_model(model, sides, all);
  }
  return all;
}

}  // namespace flopgate
