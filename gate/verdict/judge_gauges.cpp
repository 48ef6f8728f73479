#include "verdict/judge_gauges.hpp"

#include <fmt/format.h>

#include <cmath>

#include "text/glob.hpp"
#include "text/quantity.hpp"
#include "verdict/gauges.hpp"
#include "verdict/judge_counts.hpp"

namespace flopgate {
namespace {

Status status_of(Finding finding, const Gauge& gauge) {
  switch (finding) {
    case Finding::kSame:
      return Status::kSame;
    case Finding::kBetter:
      return Status::kBetter;
    case Finding::kWorse:
      return gauge.direction == Direction::kEither ? Status::kChanged : Status::kWorse;
    case Finding::kUndecided:
      break;
  }
  return Status::kInconclusive;
}

std::string allowance_text(const Gauge& gauge) {
  return fmt::format("allowed {}: {}",
                     gauge.allowed_amount > 0 ? fmt::format("{}", gauge.allowed_amount)
                                              : format_percent(gauge.allowance),
                     gauge.reason);
}

void apply_permissions(Check& check, const Gauge& gauge, const Reading& reading) {
  const bool passes = check.status == Status::kSame || check.status == Status::kBetter;
  Gauge unaided = gauge;
  unaided.allowance = unaided.allowed_amount = 0;
  if (!gauge.reason.empty() && band_of(unaided, reading.base).fails(reading.estimate.ratio)) {
    if (passes) check.status = Status::kAccepted;
    check.add_detail(allowance_text(gauge));
  } else if (reading.superseded && passes) {
    check.status = Status::kAccepted;
    check.detail = "the stored timing was replaced";
    check.base = *reading.superseded;
    check.ratio = ratio_of(*reading.superseded, reading.head);
    check.interval.reset();
  }
}

// Otherwise a slowdown would pass by being so large that few samples of it fit in the budget.
void refuse_if_too_bad(Check& check, const Gauge& gauge, const Reading& reading) {
  const bool is_paired = reading.method != "unpaired";
  if (check.status != Status::kInconclusive || !reading.obstacle.empty() ||
      !is_too_bad_to_pass(reading.estimate, reading.samples, band_of(gauge, reading.base),
                          is_paired ? 1.1 : 1.5)) {
    return;
  }
  check.status = Status::kError;
  check.detail = fmt::format("it looks worse, but {} cannot prove that; {}",
                             counted(reading.samples, "sample"),
                             is_paired ? "raise budget under [time]" : "add repetitions");
}

void apply_reading(Check& check, const Gauge& gauge, const Reading& reading) {
  if (!reading.obstacle.empty()) {
    check.status = gauge.reason.empty() ? Status::kInconclusive : Status::kAccepted;
    check.detail = reading.obstacle;
    if (!gauge.reason.empty()) check.add_detail(allowance_text(gauge));
    return;
  }
  check.status = status_of(reading.estimate.finding, gauge);
  check.base = reading.base;
  check.head = reading.head;
  check.method = reading.method;
  check.samples = reading.samples;
  if (check.status == Status::kInconclusive) {
    check.detail = "the samples show it neither within nor beyond the tolerance";
  }
  if (!std::isfinite(reading.estimate.ratio)) {
    // From zero there is no ratio to hold to a tolerance, only the floor.
    if (std::abs(reading.head) <= gauge.floor) {
      check.status = Status::kSame;
    } else if (std::abs(reading.head) <= gauge.allowed_amount) {
      check.status = Status::kAccepted;
      check.detail = allowance_text(gauge);

    } else if (check.status != Status::kInconclusive) {
      check.status = Status::kChanged;
    }
    return;
  }
  check.ratio = reading.estimate.ratio;
  const std::optional<Interval>& interval = reading.estimate.interval;
  if (interval && std::isfinite(interval->high - interval->low)) check.interval = interval;
  apply_permissions(check, gauge, reading);
}

// There is no reading: say why, or make it an error.
void explain_absence(Check& check, const Gauge& gauge, const Subject& subject, const Sides& sides) {
  const std::vector<double> head = figures_of(gauge, subject.head->result.runs);
  const std::optional<Benchmark>& base = subject.base;
  const std::vector<double> before =
      base ? figures_of(gauge, base->result.runs) : std::vector(0, .0);
  if (!head.empty()) check.head = median(head);
  const Breakage* breakage = sides.breakage_of(base ? base->id : subject.id());

  if (head.empty() && !head_policy_of(subject, sides).counters.contains(gauge.counter)) {
    const bool accepted = accepts_removal(subject, Metric::kCounter, sides);
    check.status = accepted ? Status::kAccepted : Status::kRemoved;
    check.detail = "the counter and its rule are gone";
  } else if (head.empty()) {
    check.detail = fmt::format("a rule gates the counter '{}', but it is missing or not a number",
                               gauge.counter);
  } else if (breakage != nullptr) {
    check.status = Status::kInconclusive;
    check.base_broken = true;
    check.detail = breakage->reason;
  } else if (base && base->result.blames_machine) {
    check.detail = "the base cannot be timed on this machine: " + base->result.message;
  } else if (base && base->result.outcome == Outcome::kNoDevice) {
    check.detail = "its GPU is missing at the base but not at the head: " + base->result.message;
  } else if (base && !base->ran() && !is_skipped(base->result, subject.policy)) {
    // Files have no ancestor to turn to, and no broken main to fix.
    if (!sides.are_files) check.status = Status::kInconclusive;
    check.base_broken = true;
    check.detail = "it does not run at the base: " + base->result.message;
  } else if (before.empty()) {
    check.status = Status::kAdded;
  } else {
    check.detail = "it was never sampled: the time budget ran out; raise budget under [time]";
  }
}

}  // namespace

bool is_skipped(const Result& result, const Policy& policy) {
  return result.outcome == Outcome::kSkipped || result.outcome == Outcome::kNoDevice ||
         (result.outcome == Outcome::kErrored &&
          any_glob_matches(policy.allow_errors, result.message));
}

std::vector<Check> judge_gauges(const Subject& subject, const Sides& sides) {
  std::vector<Check> checks;
  for (const Gauge& gauge : gauges_of(subject, sides)) {
    Check check{.metric = gauge.counter.empty() ? Metric::kTime : Metric::kCounter,
                .counter = gauge.counter,
                .tolerance = gauge.tolerance};
    if (const auto found = subject.readings.find(gauge.counter); found != subject.readings.end()) {
      apply_reading(check, gauge, found->second);
      if (!subject.policy.advisory) refuse_if_too_bad(check, gauge, found->second);
      check.seconds = subject.seconds + subject.head->survey_seconds +
                      (subject.base ? subject.base->survey_seconds : 0);
    } else {
      explain_absence(check, gauge, subject, sides);
    }
    checks.push_back(std::move(check));
  }
  return checks;
}

}  // namespace flopgate
