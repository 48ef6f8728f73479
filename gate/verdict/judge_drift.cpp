#include "verdict/judge_drift.hpp"

#include <fmt/format.h>

#include <cmath>

#include "text/quantity.hpp"
#include "verdict/gauges.hpp"
#include "verdict/judge_gauges.hpp"

namespace flopgate {
namespace {

// Of a benchmark's own tolerance. One change within that cannot use up the drift's.
constexpr double kDriftPerTolerance = 2;

// A change that stays below this part of the tolerance is held to have added nothing.
constexpr double kSharePerTolerance = 0.2;

const Estimate* time_estimate(const Subject& subject) {
  const auto found = subject.readings.find("");
  const bool has_ratio = found != subject.readings.end() && found->second.obstacle.empty() &&
                         std::isfinite(found->second.estimate.ratio);
  return has_ratio && found->second.estimate.ratio > 0 ? &found->second.estimate : nullptr;
}

bool is_proven_worse(const Subject& subject) {
  const Estimate* estimate = time_estimate(subject);
  return estimate != nullptr && estimate->finding == Finding::kWorse;
}

// Why the change's baselines accept this drift; empty if they do not.
std::string excuse_for(const Drift& drift, const Sides& sides) {
  if (moves_reference(sides)) {
    return sides.head.baselines.reference ? "the reference moves" : "the reference is dropped";
  }
  // Where every change answers for the drift, this one has to move the reference for the next.
  if (sides.base.config.drift.fail == DriftFailure::kAlways) return "";
  const Gauge time = gauges_of(drift.change, sides).front();
  return time.allowance > 0
             ? fmt::format("allowed {}: {}", format_percent(time.allowance), time.reason)
             : "";
}

bool answers_for(const Drift& drift, Status status, const Sides& sides) {
  switch (sides.base.config.drift.fail) {
    case DriftFailure::kAlways:
      return true;
    case DriftFailure::kNever:
      return false;
    case DriftFailure::kWhenAdding:
      break;
  }
  return status == Status::kWorse &&
         (is_proven_worse(drift.change) || (drift.share && is_proven_worse(*drift.share)));
}

Check judge_total_drift(const Subject& total) {
  if (!total.head->ran()) {
    return {.detail = "it failed beside the reference: " + total.head->result.message};
  }
  if (total.base && total.base->result.blames_machine) {
    return {.detail =
                "the reference cannot be timed on this machine: " + total.base->result.message};
  }
  if (total.base && !total.base->ran()) {
    return {.status = Status::kInconclusive,
            .detail = "it does not run at the reference: " + total.base->result.message};
  }
  return judge_gauges(total, Sides()).front();
}

void apportion(Check& check, const Drift& drift) {
  const Estimate* own = drift.share ? time_estimate(*drift.share) : nullptr;
  if (own == nullptr) own = time_estimate(drift.change);
  if (own != nullptr && check.ratio) check.ratio_before = *check.ratio / own->ratio;
}

}  // namespace

std::optional<std::string> reference_of(const Sides& sides) {
  return (sides.base.baselines.reference ? sides.base : sides.head).baselines.reference;
}

bool moves_reference(const Sides& sides) {
  return reference_of(sides) != sides.head.baselines.reference;
}

std::optional<Check> judge_reference(const Sides& sides) {
  const std::optional<std::string>& before = sides.base.baselines.reference;
  const std::optional<std::string>& after = sides.head.baselines.reference;
  if (before == after) return std::nullopt;
  Check check{.id = {.name = "reference"}, .metric = Metric::kDrift, .status = Status::kAccepted};
  if (before && after) {
    check.detail = fmt::format("moved from {:.12} to {:.12}", *before, *after);
  } else {
    check.detail = before ? fmt::format("dropped; it was {:.12}", *before)
                          : fmt::format("set to {:.12}", *after);
  }
  return check;
}

Policy drift_policy(Policy policy) {
  policy.tolerance = policy.drift_tolerance.value_or(kDriftPerTolerance * policy.tolerance);
  policy.counters.clear();
  return policy;
}

Policy share_policy(Policy policy) {
  policy.tolerance *= kSharePerTolerance;
  policy.counters.clear();
  return policy;
}

bool needs_share(const Drift& drift, const Sides& sides) {
  const Estimate* own = time_estimate(drift.change);
  return sides.base.config.drift.fail == DriftFailure::kWhenAdding &&
         is_proven_worse(drift.total) && excuse_for(drift, sides).empty() && own != nullptr &&
         own->finding != Finding::kWorse &&
         own->ratio > 1 + share_policy(drift.change.policy).tolerance;
}

Check judge_drift(const Drift& drift, const Sides& sides) {
  // Who answers for a proven drift also answers for one that the samples were too few to prove.
  Subject total = drift.total;
  total.policy.advisory = drift.change.policy.advisory || !excuse_for(drift, sides).empty() ||
                          !answers_for(drift, Status::kWorse, sides);
  Check check = judge_total_drift(total);
  if (drift.share && !drift.share->both_ran()) {
    check = {.detail = "a launch failed while this change's share of the drift was timed"};
  }
  check.id = drift.change.id();
  check.metric = Metric::kDrift;
  apportion(check, drift);
  if (!fails_gate(check, true)) return check;

  const std::string excuse = excuse_for(drift, sides);
  if (!excuse.empty() && check.status != Status::kInconclusive) {
    check.status = Status::kAccepted;
    check.add_detail(excuse);
  } else {
    check.advisory =
        drift.change.policy.advisory || !excuse.empty() || !answers_for(drift, check.status, sides);
  }
  return check;
}

}  // namespace flopgate
