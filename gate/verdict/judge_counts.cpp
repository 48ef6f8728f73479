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

void hold_against_formula(Check& check, const Work& work, const Work& base) {
  const std::optional<Count> formula = count_in(&work.counts, Metric::kFlops);
  const Count& claim = work.counts.at(check.metric);
  if (!formula || work.agrees(check.metric, claim, *formula)) return;
  const auto base_formula = count_in(&base.counts, Metric::kFlops);
  const auto base_claim = count_in(&base.counts, check.metric);
  const bool is_old =
      base_formula && base_claim && !work.agrees(check.metric, *base_claim, *base_formula) &&
      is_equally_wrong(*base_claim, *base_formula, claim, *formula, work.claim_slack);
  // What fails for another reason can be accepted, and is then a warning too.
  if (is_old && check.status == Status::kChanged) return;
  check.status = Status::kChanged;
  check.expected = formula;
  check.detail = "the formula gives " + formula->digits();
  if (is_old) warn_of_old_fault(check);
}

}  // namespace

bool is_equally_wrong(const Count& base_claim, const Count& base_count, const Count& claim,
                      const Count& count, double slack) {
  if (base_count == count && slack == 0) return base_claim == claim;
  const double scaled =
      base_claim.to_double() * ratio_of(base_count.to_double(), count.to_double());
  const double shifted = base_claim.to_double() - base_count.to_double() + count.to_double();
  return std::ranges::any_of(std::array{scaled, shifted}, [&](double expected) {
    return std::abs(claim.to_double() - expected) <= std::max(slack, 1e-15) * claim.to_double();
  });
}

void warn_of_old_fault(Check& check) {
  check.advisory = true;
  check.add_detail("the base is wrong by the same amount, so this is a warning");
}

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

bool adds_removal(const BenchmarkId& id, Metric metric, const Baselines& base,
                  const Baselines& head) {
  const std::set<Removal>& removals = head.removals;
  for (auto removal = removals.lower_bound({id, metric, ""});
       removal != removals.end() && removal->id == id && removal->metric == metric; ++removal) {
    if (!base.removals.contains(*removal)) return true;
  }
  return false;
}

bool accepts_removal(const Subject& subject, Metric metric, const Sides& sides) {
  const Baselines& base = sides.base_of(subject).baselines;
  const Baselines& head = sides.head.baselines;
  if (records(head, subject, metric)) return false;
  // Deleting the baselines accepts nothing.
  return (head.benchmarks && records(base, subject, metric)) ||
         adds_removal(subject.id(), metric, base, head);
}

std::vector<Check> judge_counts(const Subject& subject, const Sides& sides) {
  const auto [base_work, work, tolerance] = works_of(subject, sides);
  const bool base_known = sides.breakage_of(subject.id()) == nullptr;

  std::vector<Check> checks;
  for (const Metric metric : kCountedMetrics) {
    const std::optional<Count> count = count_in(&work.counts, metric);
    const std::optional<Count> stored = count_in(subject.stored_in(sides.head.baselines), metric);
    std::optional<Count> before =
        count_in(subject.stored_in(sides.base_of(subject).baselines), metric);
    if (!before) before = count_in(&base_work.counts, metric);

    Check check{.metric = metric, .tolerance = metric == Metric::kClaimedFlops ? tolerance : 0};
    if (work.errors.contains(metric)) {
      check.detail = work.errors.at(metric);
    } else if (count) {
      hold_against_baselines(check, work, stored, before, base_known);
      hold_against_formula(check, work, base_work);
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
