#include <algorithm>
#include <cmath>

#include "judge/checks.hpp"
#include "text/error.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

// A rate times a time gives the count back to about 15 digits.
constexpr double kRateRounding = 1e-12;

// A log gives both to a few digits.
constexpr double kLogRounding = 0.01;

bool within(double slack, double value, double reference) {
  return std::abs(value - reference) <= slack * reference;
}

Variables variables_of(const Benchmark& benchmark, const Description& description) {
  // merge() keeps what is there, so the most specific source comes first.
  Variables variables;
  if (description.label_pattern)
    variables = description.label_pattern->find(benchmark.result.label);
  if (description.name_pattern) {
    variables.merge(description.name_pattern->find(benchmark.listed_name));
  }
  variables.merge(name_arguments(benchmark.listed_name));
  for (const auto& [name, value] : benchmark.result.runs.front().counters) {
    const std::optional<Count> whole = Count::from_double(value);
    variables.emplace(name, whole ? whole->digits() : fmt::format("{}", value));
  }
  return variables;
}

std::string model_total(const Side& side, const std::string& model, const Variables& variables) {
  const auto totals = side.model_totals.find(model);
  if (totals == side.model_totals.end()) throw Error("no [[model]] is called '{}'", model);
  const auto seq = variables.find("seq");
  if (seq == variables.end() && totals->second.size() == 1)
    return totals->second.begin()->second.digits();
  if (seq == variables.end() || !totals->second.contains(seq->second))
    throw Error("the benchmark needs a variable seq that is one of the lengths of '{}'", model);
  return totals->second.at(seq->second).digits();
}

Count analytical_count(const Benchmark& benchmark, const Description& description,
                       const Side& side) {
  try {
    Variables variables = variables_of(benchmark, description);
    if (!description.model.empty())
      variables["model"] = model_total(side, description.model, variables);
    return description.flops->evaluate(variables);
  } catch (const Error& error) {
    throw Error("{}, flops = \"{}\": {}", description.flops_rule, description.flops->text(),
                error.what());
  }
}

std::optional<Count> claimed_count(const std::vector<Run>& runs, Clock its_clock,
                                   const ClaimSource& source, double slack) {
  const double Run::*clock =
      its_clock == Clock::kProcessor ? &Run::cpu_nanoseconds : &Run::real_nanoseconds;
  std::vector<double> claims;
  for (const Run& run : runs) {
    const auto counter = run.counters.find(source.counter);
    if (counter == run.counters.end()) continue;
    claims.push_back(source.is_rate ? std::round(counter->second * source.scale *
                                                 (run.*clock / kNanosecondsPerSecond))
                                    : counter->second);
  }
  if (claims.empty()) {
    if (!source.named_by_rule) return std::nullopt;
    throw Error("a rule names the counter '{}', which this benchmark lacks", source.counter);
  }
  const std::string advice =
      source.is_rate
          ? "if the benchmark works the rate out on a clock of its own, set claim_tolerance"
          : fmt::format("if it is a rate, give it a rule with flops_rate = \"{}\"", source.counter);
  std::optional<Count> count = Count::from_double(claims.front());
  if (!count) {
    throw Error("the counter '{}' gives {}, which is no count; {}", source.counter, claims.front(),
                advice);
  }
  for (const double claim : claims) {
    if (within(2 * slack, claim, claims.front())) continue;
    throw Error("the counter '{}' gave a count of {} and then of {}; {}", source.counter,
                claims.front(), claim, advice);
  }
  return count;
}

Work work_of(const Benchmark& benchmark, const std::vector<Run>& runs, const Side& side,
             double claim_tolerance) {
  const Description description = description_for(side.config, target_of(benchmark));
  if (claim_tolerance == 0 && !description.claim.unit.empty()) claim_tolerance = kLogRounding;
  Work work{.claim_slack =
                std::max(claim_tolerance, description.claim.is_rate ? kRateRounding : 0)};
  const auto record = [&](Metric metric, auto count) {
    try {
      if (const std::optional<Count> value = count()) work.counts.emplace(metric, *value);
    } catch (const Error& error) {
      work.errors[metric] = error.what();
    }
  };
  if (description.flops) {
    record(Metric::kFlops, [&] { return analytical_count(benchmark, description, side); });
  }
  if (!description.claim.counter.empty()) {
    record(Metric::kClaimedFlops, [&] {
      return claimed_count(runs, benchmark.clock, description.claim, work.claim_slack);
    });
  }
  return work;
}

bool records(const Baselines& baselines, const BenchmarkPair& pair, Metric metric) {
  const Counts* stored = pair.stored_in(baselines);
  return stored != nullptr && (metric == Metric::kTime || stored->contains(metric));
}

void set_values(Check& check, const Count& base, const Count& head) {
  check.base = base;
  const double ratio = ratio_of(base.to_double(), head.to_double());
  if (std::isfinite(ratio)) check.ratio = ratio;
}

void compare_with_formula(Check& check, const Work& work, const Work& base) {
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

bool Work::agrees(Metric metric, const Count& count, const Count& other) const {
  // A counter is a double: past 2^53, the nearest one is all that a benchmark can claim.
  return count == other || (metric == Metric::kClaimedFlops &&
                            within(claim_slack, count.to_double(), other.to_double()));
}

Works works_of(const BenchmarkPair& pair, const Sides& sides) {
  Works works{.claim_tolerance = pair.policy.claim_tolerance};
  if (pair.base && pair.base->ran()) {
    works.base =
        work_of(*pair.base, pair.base->result.runs, sides.base_of(pair), works.claim_tolerance);
    // A claim that the base does not have follows the head's policy.
    if (!works.base.counts.contains(Metric::kClaimedFlops)) {
      works.claim_tolerance = head_policy_of(pair, sides).claim_tolerance;
    }
  }
  // The first samples show whether the claim repeats.
  works.head = work_of(*pair.head, pair.head_runs(3), sides.head, works.claim_tolerance);
  return works;
}

std::optional<Count> count_in(const Counts* counts, Metric metric) {
  if (counts == nullptr || !counts->contains(metric)) return std::nullopt;
  return counts->at(metric);
}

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

void compare_with_baselines(Check& check, const Work& work, const std::optional<Count>& stored,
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

bool accepts_removal(const BenchmarkPair& pair, Metric metric, const Sides& sides) {
  const Baselines& base = sides.base_of(pair).baselines;
  const Baselines& head = sides.head.baselines;
  if (records(head, pair, metric)) return false;
  // Deleting the baselines accepts nothing.
  return (head.benchmarks && records(base, pair, metric)) ||
         adds_removal(pair.id(), metric, base, head);
}

std::vector<Check> judge_counts(const BenchmarkPair& pair, const Sides& sides) {
  const auto [base_work, work, tolerance] = works_of(pair, sides);
  const bool base_known = sides.failure_of(pair.id()) == nullptr;

  std::vector<Check> checks;
  for (const Metric metric : kExactMetrics) {
    const std::optional<Count> count = count_in(&work.counts, metric);
    const std::optional<Count> stored = count_in(pair.stored_in(sides.head.baselines), metric);
    std::optional<Count> before = count_in(pair.stored_in(sides.base_of(pair).baselines), metric);
    if (!before) before = count_in(&base_work.counts, metric);

    Check check{.metric = metric, .tolerance = metric == Metric::kClaimedFlops ? tolerance : 0};
    if (work.errors.contains(metric)) {
      check.detail = work.errors.at(metric);
    } else if (count) {
      // Two logs are both rounded, and may be so in opposite ways.
      Work beside_another = work;
      if (metric == Metric::kClaimedFlops && tolerance == 0 && work.claim_slack == kLogRounding) {
        check.tolerance = kLogRounding;
        beside_another.claim_slack *= 2;
      }
      compare_with_baselines(check, beside_another, stored, before, base_known);
      compare_with_formula(check, work, base_work);
    } else if (stored || before) {
      check.base = stored ? *stored : *before;
      check.status = accepts_removal(pair, metric, sides) ? Status::kAccepted : Status::kRemoved;
      check.detail = metric == Metric::kFlops ? "its formula is gone" : "its counter is gone";
    } else {
      continue;
    }
    checks.push_back(std::move(check));
  }
  return checks;
}

}  // namespace flopgate
