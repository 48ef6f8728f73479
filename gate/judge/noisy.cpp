#include <cmath>

#include "judge/checks.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

Status status_of(Finding finding, const NoisyMetric& metric) {
  if (finding == Finding::kWorse) {
    return metric.direction == Direction::kEither ? Status::kChanged : Status::kWorse;
  }
  if (finding == Finding::kUndecided) return Status::kInconclusive;
  return finding == Finding::kSame ? Status::kSame : Status::kBetter;
}

std::string allowance_text(const NoisyMetric& metric) {
  return fmt::format("allowed {}: {}",
                     metric.allowed_amount > 0 ? fmt::format("{}", metric.allowed_amount)
                                               : format_percent(metric.allowance),
                     metric.reason);
}

void apply_permissions(Check& check, const NoisyMetric& metric, const Comparison& comparison) {
  const bool passes = check.status == Status::kSame || check.status == Status::kBetter;
  NoisyMetric unaided = metric;
  unaided.allowance = unaided.allowed_amount = 0;
  if (!metric.reason.empty() && unaided.band(comparison.base).fails(comparison.estimate.ratio)) {
    if (passes) check.status = Status::kAccepted;
    check.add_detail(allowance_text(metric));
  } else if (comparison.superseded && passes) {
    check.status = Status::kAccepted;
    check.detail = "the stored timing was replaced";
    check.base = *comparison.superseded;
    check.ratio = ratio_of(*comparison.superseded, comparison.head);
    check.interval.reset();
  }
}

// From zero there is no ratio for a tolerance, only the floor.
void judge_from_zero(Check& check, const NoisyMetric& metric, double head) {
  if (std::abs(head) <= metric.floor) {
    check.status = Status::kSame;
  } else if (std::abs(head) <= metric.allowed_amount) {
    check.status = Status::kAccepted;
    check.detail = allowance_text(metric);
  } else if (check.status != Status::kInconclusive) {
    check.status = Status::kChanged;
  }
}

void apply_comparison(Check& check, const NoisyMetric& metric, const Comparison& comparison) {
  if (!comparison.obstacle.empty()) {
    check.status = metric.reason.empty() ? Status::kInconclusive : Status::kAccepted;
    check.detail = comparison.obstacle;
    if (!metric.reason.empty()) check.add_detail(allowance_text(metric));
    return;
  }
  const auto& [finding, ratio, interval] = comparison.estimate;
  check.status = status_of(finding, metric);
  check.base = comparison.base;
  check.head = comparison.head;
  check.method = comparison.method;
  check.samples = comparison.samples;
  if (check.status == Status::kInconclusive) {
    check.detail = "the samples show it neither within nor beyond the tolerance";
  }
  if (!std::isfinite(ratio)) return judge_from_zero(check, metric, comparison.head);
  check.ratio = ratio;
  if (interval && std::isfinite(interval->high - interval->low)) check.interval = interval;
  apply_permissions(check, metric, comparison);
}

// Otherwise a slowdown would pass by being so large that few samples of it fit in the budget.
void refuse_if_too_bad(Check& check, const NoisyMetric& metric, const Comparison& comparison,
                       bool are_files) {
  if (check.status != Status::kInconclusive || !comparison.obstacle.empty() ||
      !is_too_bad_to_pass(comparison.estimate, comparison.samples, metric.band(comparison.base),
                          are_files ? 1.5 : 1.1)) {
    return;
  }
  check.status = Status::kError;
  check.detail = fmt::format("it looks worse, but {} cannot prove that; {}",
                             counted(comparison.samples, "sample"),
                             are_files ? "add repetitions" : "raise budget under [time]");
}

// There is no comparison: say why, or leave it an error.
void explain_absence(Check& check, const NoisyMetric& metric, const BenchmarkPair& pair,
                     const Sides& sides) {
  const std::vector<double> head = metric.figures(pair.head_runs());
  const std::optional<Benchmark>& base = pair.base;
  if (!head.empty()) check.head = median(head);
  const BaseFailure* failure = sides.failure_of(base ? base->id : pair.id());
  if (head.empty() && !head_policy_of(pair, sides).counters.contains(metric.counter)) {
    check.status =
        accepts_removal(pair, Metric::kCounter, sides) ? Status::kAccepted : Status::kRemoved;
    check.detail = "the counter and its rule are gone";
  } else if (head.empty()) {
    check.detail = fmt::format("a rule gates the counter '{}', but it is missing or not a number",
                               metric.counter);
  } else if (failure != nullptr) {
    check.status = Status::kInconclusive;
    check.base_broken = true;
    check.detail = failure->reason;
  } else if (base && base->result.blames_machine) {
    check.detail = "the base cannot be timed on this machine: " + base->result.message;
  } else if (base && base->result.outcome == Outcome::kNoDevice) {
    check.detail = "its GPU is missing at the base but not at the head: " + base->result.message;
  } else if (base && !base->ran() && !is_skipped(base->result, pair.policy)) {
    // Files have no ancestor to turn to, and no broken main to fix.
    if (!sides.are_files) check.status = Status::kInconclusive;
    check.base_broken = true;
    check.detail = "it does not run at the base: " + base->result.message;
  } else if (!base || !base->ran() || metric.figures(base->result.runs).empty()) {
    check.status = Status::kAdded;
  } else {
    check.detail = "it was never sampled: the time budget ran out; raise budget under [time]";
  }
}

}  // namespace

std::vector<Check> judge_noisy(const BenchmarkPair& pair, const Sides& sides) {
  std::vector<Check> checks;
  for (const NoisyMetric& metric : noisy_metrics_of(pair, sides)) {
    Check check{.metric = metric.counter.empty() ? Metric::kTime : Metric::kCounter,
                .counter = metric.counter,
                .tolerance = metric.tolerance};
    if (const std::optional<Comparison> comparison = compare(pair, metric, sides)) {
      apply_comparison(check, metric, *comparison);
      if (!pair.policy.advisory && (pair.ran_out || sides.are_files)) {
        refuse_if_too_bad(check, metric, *comparison, sides.are_files);
      }
      check.seconds = pair.seconds + pair.layout_seconds + pair.head->smoke_seconds +
                      (pair.base ? pair.base->smoke_seconds : 0);
    } else {
      explain_absence(check, metric, pair, sides);
    }
    checks.push_back(std::move(check));
  }
  return checks;
}

}  // namespace flopgate
