#include "verdict/judge_executed.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "verdict/judge_counts.hpp"
#include "verdict/judge_gauges.hpp"
#include "verdict/work.hpp"

namespace flopgate {
namespace {

// A count that the base does not ask for follows the head's policy.
Policy counting_policy(const Subject& subject, const Sides& sides) {
  Policy policy = subject.policy;
  const Policy head = head_policy_of(subject, sides);
  if (head.executed.counts && !policy.executed.range) policy.executed = head.executed;
  if (!policy.instruction_tolerance) policy.instruction_tolerance = head.instruction_tolerance;
  return policy;
}

// A side's counts of one metric. Where they differ, only a clear gap beyond them proves anything.
struct Counted {
  double typical;
  double least;
  double most;

  Counted(const Benchmark& benchmark, Metric metric) {
    std::vector<double> counts;
    for (const Execution& execution : benchmark.executions) {
      counts.push_back(metric == Metric::kInstructions ? execution.instructions : execution.flops);
    }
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

void hold_in_range(Check& check, const Counted& head, const ExecutedRule::Range& range,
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
double accepted_count(const Subject& subject, Metric metric, double base, const Sides& sides) {
  double most = base;
  for (const Rise& rise : sides.head.baselines.rises) {
    if (rise.id != subject.id() || rise.metric != metric ||
        sides.base_of(subject).baselines.rises.contains(rise))
      continue;
    most = std::max(most, rise.from > 0 ? base * rise.to / rise.from : rise.to);
  }
  return most;
}

void hold_against_base(Check& check, const Counted& head, const Subject& subject,
                       const Sides& sides) {
  const Counted base(*subject.base, check.metric);
  check.base = base.count();
  const double ratio = ratio_of(base.typical, head.typical);
  if (std::isfinite(ratio)) check.ratio = ratio;
  if (!check.tolerance || fails_gate(check, false)) return;

  const double slack = 1 + *check.tolerance;
  const auto limit = [&](double count) {
    return accepted_count(subject, check.metric, count, sides) * slack;
  };
  if (head.typical > limit(base.typical)) {
    fail_if_proven(check, Status::kWorse, head.least > limit(base.most),
                   "it rose against the base");
  } else if (check.status == Status::kSame && ratio > slack) {
    check.status = Status::kAccepted;
  } else if (check.status == Status::kSame && ratio < 1 / slack) {
    check.status = Status::kBetter;
  }
}

void explain_uncounted_base(Check& check, const Subject& subject, const Sides& sides) {
  if (fails_gate(check, false) || check.status == Status::kInconclusive) return;
  const std::optional<Benchmark>& base = subject.base;
  if (sides.breakage_of(subject.id()) == nullptr &&
      (!base || is_skipped(base->result, subject.policy))) {
    check.status = Status::kAdded;
    return;
  }
  check.status = Status::kInconclusive;
  check.base_broken = true;
  check.add_detail(base && !base->uncountable.empty()
                       ? "the base cannot be counted: " + base->uncountable
                       : "the base does not run it");
}

Check judge_on_device(Check check, const Subject& subject, const Sides& sides) {
  const Policy& policy = subject.policy;
  const bool was_counted = subject.base && !runs_on_gpu(*subject.base, policy) &&
                           (policy.executed.counts || policy.instruction_tolerance);
  check.status = Status::kSkipped;
  if (was_counted) {
    check.status =
        accepts_removal(subject, check.metric, sides) ? Status::kAccepted : Status::kRemoved;
  }
  check.detail = "executed counts cannot see a GPU's work";
  return check;
}

// `check` has its metric and its tolerance.
Check judge_count(Check check, const std::optional<ExecutedRule::Range>& range,
                  const Subject& subject, const Sides& sides) {
  if (runs_on_gpu(*subject.head, subject.policy)) return judge_on_device(check, subject, sides);
  if (subject.head->executions.empty()) {
    check.detail = "it cannot be counted: " + subject.head->uncountable;
    return check;
  }
  const Counted head(*subject.head, check.metric);
  check.head = head.count();
  check.status = Status::kSame;
  if (range) {
    const Work work = works_of(subject, sides).head;
    if (const auto formula = count_in(&work.counts, Metric::kFlops)) {
      hold_in_range(check, head, *range, *formula);
    } else if (head_policy_of(subject, sides).executed.range) {
      check.status = Status::kError;
      check.detail = "its range needs a formula: give its rule flops, or set executed = true";
      return check;
    }
  }
  if (subject.base && !subject.base->executions.empty()) {
    hold_against_base(check, head, subject, sides);
  } else {
    explain_uncounted_base(check, subject, sides);
  }
  return check;
}

}  // namespace

bool asks_for_executed(const Subject& subject, const Sides& sides) {
  const Policy policy = counting_policy(subject, sides);
  return policy.executed.counts || policy.instruction_tolerance;
}

std::vector<Check> judge_executed(const Subject& subject, const Sides& sides) {
  const Policy policy = counting_policy(subject, sides);
  std::vector<Check> checks;
  if (policy.executed.counts) {
    checks.push_back(judge_count({.metric = Metric::kExecutedFlops, .tolerance = kExecutedSlack},
                                 policy.executed.range, subject, sides));
  }
  // Where nothing was counted, once is enough to say so.
  if (policy.instruction_tolerance || !subject.head->executions.empty()) {
    checks.push_back(
        judge_count({.metric = Metric::kInstructions, .tolerance = policy.instruction_tolerance},
                    std::nullopt, subject, sides));
  }
  return checks;
}

}  // namespace flopgate
