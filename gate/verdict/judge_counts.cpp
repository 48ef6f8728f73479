#include "verdict/judge_counts.hpp"

#include <cmath>

#include "verdict/work.hpp"

namespace flopgate {
namespace {

bool records(const Baselines& baselines, const Subject& subject, Metric metric) {
  const Counts* stored = subject.stored_in(baselines);
  return stored != nullptr && (metric == Metric::kTime || stored->contains(metric));
}

void set_values(Check& check, const Count& base, const Count& head) {
  check.base = base;
  const double ratio = ratio_of(base.to_double(), head.to_double());
  if (std::isfinite(ratio)) check.ratio = ratio;
}

void hold_against_formula(Check& check, const Work& work) {
  const std::optional<Count> formula = count_in(&work.counts, Metric::kFlops);
  if (!formula || work.agrees(check.metric, work.counts.at(check.metric), *formula)) return;
  check.status = Status::kChanged;
  check.expected = formula;
  check.detail = "the formula gives " + formula->digits();
}

}  // namespace

void hold_against_baselines(Check& check, const Work& work, const std::optional<Count>& stored,
                            const std::optional<Count>& before, bool base_known) {
  const Count& count = work.counts.at(check.metric);
  check.head = count;
  const std::optional<Count>& reference = stored ? stored : before;
  if (!reference || (!before && base_known && work.agrees(check.metric, count, *reference))) {
    check.status = Status::kAdded;
  } else if (!work.agrees(check.metric, count, *reference)) {
    check.status = Status::kChanged;
    check.detail = stored ? "it differs from the stored baseline" : "it differs from the base's";
    set_values(check, *reference, count);
  } else {
    const bool moved = before && !work.agrees(check.metric, *reference, *before);
    check.status = moved ? Status::kAccepted : Status::kSame;
    set_values(check, moved ? *before : *reference, count);
  }
}

bool adds_removal(const BenchmarkId& id, Metric metric, const Sides& sides) {
  const std::set<Removal>& removals = sides.head.baselines.removals;
  for (auto removal = removals.lower_bound({id, metric, ""});
       removal != removals.end() && removal->id == id && removal->metric == metric; ++removal) {
    if (!sides.base.baselines.removals.contains(*removal)) return true;
  }
  return false;
}

bool accepts_removal(const Subject& subject, Metric metric, const Sides& sides) {
  const Baselines& head = sides.head.baselines;
  if (records(head, subject, metric)) return false;
  // Deleting the baselines accepts nothing.
  return (head.benchmarks && records(sides.base.baselines, subject, metric)) ||
         adds_removal(subject.id(), metric, sides);
}

std::vector<Check> judge_counts(const Subject& subject, const Sides& sides) {
  const auto [base_work, work, tolerance] = works_of(subject, sides);
  const bool base_known = sides.breakage_of(subject.id()) == nullptr;

  std::vector<Check> checks;
  for (const Metric metric : kCountedMetrics) {
    const std::optional<Count> count = count_in(&work.counts, metric);
    const std::optional<Count> stored = count_in(subject.stored_in(sides.head.baselines), metric);
    std::optional<Count> before = count_in(subject.stored_in(sides.base.baselines), metric);
    if (!before) before = count_in(&base_work.counts, metric);

    Check check{.metric = metric, .tolerance = metric == Metric::kClaimedFlops ? tolerance : 0};
    if (work.errors.contains(metric)) {
      check.detail = work.errors.at(metric);
    } else if (count) {
      hold_against_baselines(check, work, stored, before, base_known);
      hold_against_formula(check, work);
    } else if (stored || before) {
      check.base = stored ? *stored : *before;
      check.status = accepts_removal(subject, metric, sides) ? Status::kAccepted : Status::kRemoved;
      check.detail = metric == Metric::kFlops ? "its formula is gone" : "its counter is gone";
    } else {
      continue;
    }
    checks.push_back(std::move(check));
  }
  return checks;
}

}  // namespace flopgate
