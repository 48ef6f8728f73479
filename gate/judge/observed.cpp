#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "judge/checks.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

// Which pages of its files a process holds varies from launch to launch, and with any edit.
constexpr double kPeakFloor = 1 << 20;

double floor_of(Metric metric) {
  return metric == Metric::kPeakMemory ? kPeakFloor : 0;
}

bool is_memory(Metric metric) {
  return std::ranges::count(kMemoryMetrics, metric) > 0;
}

bool has_count(const std::optional<Benchmark>& side, Metric metric) {
  return side && !side->counts_of(metric).empty();
}

std::string why_uncounted(const std::optional<Benchmark>& side, Metric metric) {
  return side && side->unobservable.contains(metric) ? side->unobservable.at(metric) : "";
}

// A side's counts of one metric. Where they differ, only a clear gap beyond them proves anything.
struct Counted {
  double typical;
  double least;
  double most;

  Counted(const Benchmark& benchmark, Metric metric) {
    const std::vector<double> counts = benchmark.counts_of(metric);
    const auto [low, high] = std::ranges::minmax(counts);
    typical = std::round(median(counts));
    least = low - 2 * (high - low);
    most = high + 2 * (high - low);
  }

  Count count() const { return *Count::from_double(typical); }
};

void fail_if_proven(Check& check, Status failure, bool proven, const std::string& why) {
  if (fails_gate(check, false)) return;
  check.status = proven ? failure : Status::kInconclusive;
  check.base_broken = false;
  check.add_detail(
      proven ? why : "the count does not repeat from run to run; fix the benchmark's random seed");
}

void compare_with_range(Check& check, const Counted& head, const ExecutedRule::Range& range,
                        const Count& formula) {
  constexpr double kRounding = 1e-12;
  const double least = range.low * formula.to_double() * (1 - kRounding);
  const double most = range.high * formula.to_double() * (1 + kRounding);
  check.add_detail(fmt::format("{:.4g} times the formula's {}, where {} to {} is allowed",
                               ratio_of(formula.to_double(), head.typical), formula.digits(),
                               range.low, range.high));
  if (head.typical > most) {
    fail_if_proven(check, Status::kWorse, head.least > most, "work is wasted");
  } else if (head.typical < least) {
    fail_if_proven(check, Status::kChanged, head.most < least,
                   "work is left out, so check its results");
  }
  if (fails_gate(check, true)) check.expected = formula;
}

// The most that this change's baselines let a count of `base` become.
double accepted_count(const BenchmarkPair& pair, Metric metric, double base, const Sides& sides) {
  double most = base;
  for (const Rise& rise : sides.head.baselines.rises) {
    if (rise.id != pair.id() || rise.metric != metric ||
        sides.base_of(pair).baselines.rises.contains(rise))
      continue;
    most =
        std::max(most, rise.from > 0 && base != rise.from ? base * rise.to / rise.from : rise.to);
  }
  return most;
}

void compare_with_base(Check& check, const Counted& head, const BenchmarkPair& pair,
                       const Sides& sides) {
  const Counted base(*pair.base, check.metric);
  check.base = base.count();
  const double ratio = ratio_of(base.typical, head.typical);
  if (std::isfinite(ratio)) check.ratio = ratio;
  if (!check.tolerance || fails_gate(check, false)) return;

  const auto room_above = [&](double count) {
    return std::max(count * (1 + *check.tolerance), count + floor_of(check.metric));
  };
  const auto limit = [&](double count) {
    return room_above(accepted_count(pair, check.metric, count, sides));
  };
  if (head.typical > limit(base.typical)) {
    fail_if_proven(check, Status::kWorse, head.least > limit(base.most),
                   "it rose against the base");
  } else if (check.status == Status::kSame && head.typical > room_above(base.typical)) {
    check.status = Status::kAccepted;
  } else if (check.status == Status::kSame && room_above(head.typical) < base.typical) {
    check.status = Status::kBetter;
  }
}

void explain_uncounted_base(Check& check, const BenchmarkPair& pair, const Sides& sides) {
  if (fails_gate(check, false) || check.status == Status::kInconclusive) return;
  const std::optional<Benchmark>& base = pair.base;
  if (sides.failure_of(pair.id()) == nullptr && (!base || is_skipped(base->result, pair.policy))) {
    check.status = Status::kAdded;
    return;
  }
  check.status = Status::kInconclusive;
  check.base_broken = true;
  const std::string why = why_uncounted(base, check.metric);
  check.add_detail(why.empty() ? "the base does not run it" : "the base cannot be counted: " + why);
}

Check judge_on_device(Check check, const BenchmarkPair& pair, const Sides& sides) {
  const Policy& policy = pair.policy;
  const bool was_counted = pair.base && !pair.runs_on_gpu(*pair.base) &&
                           (policy.executed.counts || policy.instruction_tolerance);
  check.status = Status::kSkipped;
  if (was_counted) {
    check.status =
        accepts_removal(pair, check.metric, sides) ? Status::kAccepted : Status::kRemoved;
  }
  check.detail = "executed counts cannot see a GPU's work";
  return check;
}

// `check` has its metric and its tolerance.
Check judge_count(Check check, const std::optional<ExecutedRule::Range>& range,
                  const BenchmarkPair& pair, const Sides& sides) {
  if (pair.runs_on_gpu(*pair.head) && !is_memory(check.metric)) {
    return judge_on_device(check, pair, sides);
  }
  if (!has_count(pair.head, check.metric)) {
    check.detail = "it cannot be counted: " + why_uncounted(pair.head, check.metric);
    return check;
  }
  const Counted head(*pair.head, check.metric);
  check.head = head.count();
  check.status = Status::kSame;
  if (range) {
    const Work work = works_of(pair, sides).head;
    if (const auto formula = count_in(&work.counts, Metric::kFlops)) {
      compare_with_range(check, head, *range, *formula);
    } else if (head_policy_of(pair, sides).executed.range) {
      check.status = Status::kError;
      check.detail = "its range needs a formula: give its rule flops, or set executed = true";
      return check;
    }
  }
  if (has_count(pair.base, check.metric)) {
    compare_with_base(check, head, pair, sides);
  } else {
    explain_uncounted_base(check, pair, sides);
  }
  return check;
}

constexpr std::size_t kFunctionsListed = 5;
constexpr double kLeastShareListed = 0.001;

double instructions_in(const Observation& observation) {
  return observation.counts.at(Metric::kInstructions);
}

const Observation& last_instructions(const Benchmark& side) {
  return *std::find_if(side.observations.rbegin(), side.observations.rend(),
                       [](const auto& one) { return one.counts.contains(Metric::kInstructions); });
}

std::vector<FunctionChange> most_moved(const Observation& base, const Observation& head) {
  std::map<std::string, std::pair<double, double>> functions;
  for (const auto& [name, count] : base.by_function) functions[name].first = std::round(count);
  for (const auto& [name, count] : head.by_function) functions[name].second = std::round(count);
  std::multimap<double, FunctionChange, std::greater<>> by_move;
  for (const auto& [name, counts] : functions) {
    const double move = std::abs(counts.second - counts.first);
    if (move <= kLeastShareListed * instructions_in(base)) continue;
    by_move.insert(
        {move, {name, *Count::from_double(counts.first), *Count::from_double(counts.second)}});
  }
  std::vector<FunctionChange> changes;
  for (const auto& [move, change] : by_move) {
    if (changes.size() < kFunctionsListed) changes.push_back(change);
  }
  return changes;
}

}  // namespace

std::vector<Check> judge_observed(const BenchmarkPair& pair, const Sides& sides) {
  const Policy policy = counting_policy(pair, sides);
  std::vector<Check> checks;
  if (policy.executed.counts) {
    checks.push_back(judge_count({.metric = Metric::kExecutedFlops, .tolerance = kExecutedSlack},
                                 policy.executed.range, pair, sides));
  }
  // Where nothing was counted, once is enough to say so.
  if (policy.instruction_tolerance || has_count(pair.head, Metric::kInstructions)) {
    checks.push_back(
        judge_count({.metric = Metric::kInstructions, .tolerance = policy.instruction_tolerance},
                    std::nullopt, pair, sides));
  }
  for (const auto& [metric, tolerance] : policy.memory_tolerance) {
    // The probe leaves allocations alone where the harness has no iterations.
    const bool applies = metric == Metric::kPeakMemory || has_count(pair.head, metric) ||
                         pair.head->unobservable.contains(metric);
    if (!applies) continue;
    checks.push_back(
        judge_count({.metric = metric, .tolerance = tolerance}, std::nullopt, pair, sides));
  }
  return checks;
}

double slack_of(Metric metric, double count) {
  if (!is_memory(metric)) return kExecutedSlack;
  return floor_of(metric) > 0 ? std::max(kExecutedSlack, floor_of(metric) / std::max(count, 1.0))
                              : 0;
}

void explain_moves(const BenchmarkPair& pair, std::vector<Check>& checks) {
  if (!has_count(pair.base, Metric::kInstructions) || !has_count(pair.head, Metric::kInstructions))
    return;
  const Observation& base = last_instructions(*pair.base);
  const Observation& head = last_instructions(*pair.head);
  const double ratio = ratio_of(instructions_in(base), instructions_in(head));
  const bool instructions_moved = std::abs(ratio - 1) > kExecutedSlack;
  for (Check& check : checks) {
    const bool moved = check.status == Status::kWorse || check.status == Status::kBetter ||
                       check.status == Status::kChanged || check.status == Status::kAccepted ||
                       (check.metric == Metric::kInstructions && instructions_moved);
    if (!moved || is_memory(check.metric)) continue;
    check.functions = most_moved(base, head);
    if (check.metric == Metric::kTime && !instructions_moved) {
      check.add_detail("the instructions did not move (" + format_change(ratio) +
                       "), so look to memory access, waiting or code layout");
    }
  }
}

}  // namespace flopgate
