#include "verdict/record.hpp"

#include <cmath>

#include "verdict/gauges.hpp"
#include "verdict/judge_executed.hpp"
#include "verdict/judge_models.hpp"
#include "verdict/work.hpp"

namespace flopgate {
namespace {

void record_time(RecordedBenchmark& recorded, const Subject& subject) {
  const auto found = subject.readings.find("");
  if (found == subject.readings.end() || !found->second.obstacle.empty()) {
    recorded.nanoseconds = median(figures_of(Gauge{}, subject.head->result.runs));
    return;
  }
  recorded.nanoseconds = found->second.head;
  const Estimate& estimate = found->second.estimate;
  if (estimate.interval && estimate.interval->low > 0 && std::isfinite(estimate.interval->high) &&
      estimate.ratio > 0 && std::isfinite(estimate.ratio)) {
    recorded.paired = estimate;
  }
}

void record_counts(RecordedBenchmark& recorded, const Subject& subject, const Sides& sides) {
  const Works works = works_of(subject, sides);
  for (const auto& [metric, count] : works.head.counts) {
    recorded.counts.push_back({metric, count, count_in(&works.base.counts, metric),
                               metric == Metric::kClaimedFlops ? works.head.claim_slack : 0});
  }
  if (subject.head->executions.empty()) return;
  for (const Check& check : judge_executed(subject, sides)) {
    const auto* head = std::get_if<Count>(&check.head);
    const auto* base = std::get_if<Count>(&check.base);
    // Inconclusive: the count does not repeat.
    if (check.metric != Metric::kExecutedFlops || head == nullptr ||
        (check.status == Status::kInconclusive && !check.base_broken)) {
      continue;
    }
    recorded.counts.push_back({check.metric, *head,
                               base != nullptr ? std::optional(*base) : std::nullopt,
                               kExecutedSlack});
  }
}

void record_model(const ModelSubject& model, const Sides& sides,
                  std::vector<RecordedBenchmark>& all) {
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

std::vector<RecordedBenchmark> figures_to_record(const std::vector<Subject>& subjects,
                                                 const std::vector<ModelSubject>& models,
                                                 const Sides& sides) {
  std::vector<RecordedBenchmark> all;
  for (const Subject& subject : subjects) {
    if (!subject.head || !subject.head->ran()) continue;
    RecordedBenchmark recorded{subject.id()};
    if (subject.base && subject.base->id != subject.id()) recorded.former_id = subject.base->id;
    record_time(recorded, subject);
    record_counts(recorded, subject, sides);
    all.push_back(std::move(recorded));
  }
  for (const ModelSubject& model : models) {
    if (model.head) record_model(model, sides, all);
  }
  return all;
}

}  // namespace flopgate
