// Drift is the head's time against a reference commit's. This decides who answers for it.
#include <cmath>

#include "judge/checks.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

// The evidence on one benchmark.
struct Drift {
  const BenchmarkPair& change;
  const BenchmarkPair& total;
  const BenchmarkPair* share;  // or null
};

std::optional<Estimate> time_estimate(const BenchmarkPair* pair, const Sides& sides = {}) {
  if (pair == nullptr || !pair->head_ran()) return std::nullopt;
  const auto found = compare(*pair, noisy_metrics_of(*pair, sides).front(), sides);
  const bool has_ratio = found && std::isfinite(found->estimate.ratio) && found->estimate.ratio > 0;
  return has_ratio ? std::optional(found->estimate) : std::nullopt;
}

bool is_proven_worse(const std::optional<Estimate>& estimate) {
  return estimate && estimate->finding == Finding::kWorse;
}

// Why the change's baselines accept its drift; empty if they do not.
std::string excuse_for(const BenchmarkPair& change, const Sides& sides) {
  const std::optional<std::string> next = reference_for(change, sides.head.baselines);
  if (next != reference_for(change, references_of(sides))) {
    return next ? "the reference moves" : "the reference is dropped";
  }
  // Where every change answers for the drift, a permission covers just what it gave.
  if (sides.base.config.drift.fail == DriftFailure::kAlways) return "";
  const NoisyMetric time = noisy_metrics_of(change, sides).front();
  return time.allowance > 0
             ? fmt::format("allowed {}: {}", format_percent(time.allowance), time.reason)
             : "";
}

bool answers_for(const Drift& drift, Status status, const Sides& sides) {
  const DriftFailure fail = sides.base.config.drift.fail;
  if (fail != DriftFailure::kWhenAdding) return fail == DriftFailure::kAlways;
  return status == Status::kWorse && (is_proven_worse(time_estimate(&drift.change, sides)) ||
                                      is_proven_worse(time_estimate(drift.share)));
}

Check judge_total(const BenchmarkPair& total, const std::vector<BaseFailure>& failures) {
  if (!total.head_ran()) {
    return {.detail = "it failed beside the reference: " +
                      (total.head ? total.head->result.message : "")};
  }
  if (total.base && total.base->result.blames_machine) {
    return {.detail =
                "the reference cannot be timed on this machine: " + total.base->result.message};
  }
  if (total.base && !total.base->ran()) {
    return {.status = Status::kInconclusive,
            .detail = "it does not run at the reference: " + total.base->result.message};
  }
  if (const BaseFailure* failure = total.base ? nullptr : failure_of(total.id(), failures)) {
    return {.status = Status::kInconclusive,
            .tolerance = total.policy.tolerance,
            .detail = failure->reason};
  }
  return judge_noisy(total, Sides()).front();
}

void add_past(Check& check, const DriftPast& past) {
  if (check.status == Status::kWorse) check.commits = past.commits;
  if (past.accepted == 1 || !check.ratio) return;
  // It may have used less than it was allowed.
  if (check.status == Status::kBetter && *check.ratio * past.accepted >= 1) {
    check.status = Status::kSame;
  }
  check.add_detail(fmt::format("besides {} that was accepted: {}", format_change(past.accepted),
                               join(past.reasons, "; ")));
}

// What `accept` measured; or if it measured nothing, all that it allowed.
double slowdown_under(const Allowance& allowance, const Baselines& baselines,
                      const std::array<const Benchmark*, 3>& versions) {
  const auto measured = baselines.slowdowns.find(allowance);
  if (measured == baselines.slowdowns.end()) return 1 + allowance.by;
  for (const Benchmark* version : versions) {
    if (version == nullptr) continue;
    const auto own = measured->second.find(version->id.name);
    if (own != measured->second.end()) return std::min(own->second, 1 + allowance.by);
  }
  return 1;
}

std::optional<Check> judge_move(const std::string& name, const std::optional<std::string>& before,
                                const std::optional<std::string>& after) {
  if (before == after) return std::nullopt;
  Check check{.id = {.name = name}, .metric = Metric::kDrift, .status = Status::kAccepted};
  if (before && after) {
    check.detail = fmt::format("moved from {:.12} to {:.12}", *before, *after);
  } else {
    check.detail = before ? fmt::format("dropped; it was {:.12}", *before)
                          : fmt::format("set to {:.12}", *after);
  }
  return check;
}

Check judge_one_drift(const Drift& drift, const Evidence& evidence) {
  const Sides& sides = evidence.sides;
  const std::string excuse = excuse_for(drift.change, sides);
  const auto is_advisory = [&](Status status) {
    return drift.change.policy.advisory || !excuse.empty() || !answers_for(drift, status, sides);
  };
  // Who answers for a proven drift also answers for one that the samples were too few to prove.
  BenchmarkPair total = drift.total;
  total.policy.advisory = is_advisory(Status::kWorse);
  Check check = judge_total(total, evidence.drift.failures);
  if (drift.share != nullptr && !drift.share->both_ran()) {
    check = {.detail = "a launch failed while this change's share of the drift was timed"};
  }
  check.id = drift.change.id();
  check.metric = Metric::kDrift;
  std::optional<Estimate> own = time_estimate(drift.share);
  if (!own) own = time_estimate(&drift.change, sides);
  if (own && check.ratio) check.ratio_before = *check.ratio / own->ratio;

  if (const auto past = evidence.drift.past.find(check.id); past != evidence.drift.past.end()) {
    add_past(check, past->second);
  }

  if (!fails_gate(check, true)) return check;
  if (!excuse.empty() && check.status != Status::kInconclusive) {
    check.status = Status::kAccepted;
    check.add_detail(excuse);
  } else {
    check.advisory = is_advisory(check.status);
  }
  return check;
}

}  // namespace

const Baselines& references_of(const Sides& sides) {
  return (sides.base.baselines.reference ? sides.base : sides.head).baselines;
}

Strings references_in(const Baselines& baselines) {
  if (!baselines.reference) return {};
  Strings commits = {*baselines.reference};
  for (const auto& [match, moved] : baselines.moved_references) {
    if (std::ranges::count(commits, moved.commit) == 0) commits.push_back(moved.commit);
  }
  return commits;
}

std::optional<std::string> reference_for(const BenchmarkPair& pair, const Baselines& baselines) {
  const MovedReference* latest = nullptr;
  for (const auto& [match, moved] : baselines.moved_references) {
    if (pair.is_matched_by(match) && (latest == nullptr || moved.order > latest->order)) {
      latest = &moved;
    }
  }
  return baselines.reference && latest != nullptr ? latest->commit : baselines.reference;
}

DriftPast accepted_since(const Baselines& then, const BenchmarkPair& change,
                         const BenchmarkPair& total, const Sides& sides) {
  Baselines since = {.allowances = sides.base.baselines.allowances,
                     .slowdowns = sides.base.baselines.slowdowns};
  if (sides.base.config.drift.fail == DriftFailure::kAlways) {
    const Baselines& head = sides.head.baselines;
    since.allowances.insert(head.allowances.begin(), head.allowances.end());
    since.slowdowns.insert(head.slowdowns.begin(), head.slowdowns.end());
  }
  // Of one change's permissions only the widest counted. Older ones are known by their base.
  std::map<std::string, std::pair<double, std::string>> by_change;
  for (const auto& [allowance, reason] : since.allowances) {
    if (!allowance.counter.empty() || then.allowances.contains(allowance) ||
        (!change.is_matched_by(allowance.match) && !total.is_matched_by(allowance.match))) {
      continue;
    }
    const double ratio = slowdown_under(allowance, since,
                                        {&*change.head, change.base ? &*change.base : nullptr,
                                         total.base ? &*total.base : nullptr});
    auto& widest = by_change[allowance.change.empty() ? allowance.base_commit : allowance.change];
    widest = std::max(widest, std::pair(ratio, reason));
  }
  DriftPast past;
  for (const auto& [id, widest] : by_change) {
    past.accepted *= widest.first;
    if (widest.first > 1) past.reasons.push_back(widest.second);
  }
  return past;
}

std::vector<Check> judge_references(const Sides& sides) {
  const Baselines& base = sides.base.baselines;
  const Baselines& head = sides.head.baselines;
  std::vector<Check> checks;
  if (const auto moved = judge_move("reference", base.reference, head.reference)) {
    checks.push_back(*moved);
  }
  std::map<std::string, MovedReference> all = base.moved_references;
  all.insert(head.moved_references.begin(), head.moved_references.end());
  for (const auto& entry : all) {
    const auto commit_in = [&](const Baselines& side) {
      const auto own = side.moved_references.find(entry.first);
      return own == side.moved_references.end() ? side.reference : own->second.commit;
    };
    if (const auto moved =
            judge_move("reference for " + entry.first, commit_in(base), commit_in(head))) {
      checks.push_back(*moved);
    }
  }
  return checks;
}

bool needs_share(const BenchmarkPair& change, const BenchmarkPair& total, const Sides& sides) {
  const std::optional<Estimate> own = time_estimate(&change, sides);
  return sides.base.config.drift.fail == DriftFailure::kWhenAdding &&
         is_proven_worse(time_estimate(&total)) && excuse_for(change, sides).empty() && own &&
         own->finding != Finding::kWorse && own->ratio > 1 + share_policy(change.policy).tolerance;
}

std::vector<Check> judge_drift(const Evidence& evidence) {
  std::map<BenchmarkId, const BenchmarkPair*> changes;
  std::map<BenchmarkId, const BenchmarkPair*> shares;
  for (const BenchmarkPair& pair : evidence.benchmarks) changes.emplace(pair.id(), &pair);
  for (const BenchmarkPair& pair : evidence.drift.shares) shares.emplace(pair.id(), &pair);
  std::vector<Check> checks;
  for (const BenchmarkPair& total : evidence.drift.totals) {
    if (!changes.contains(total.id())) throw Error("{} has drift but no time", total.id().name);
    checks.push_back(
        judge_one_drift({*changes.at(total.id()), total, shares[total.id()]}, evidence));
  }
  return checks;
}

}  // namespace flopgate
