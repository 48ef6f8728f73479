#include "evidence/evidence.hpp"

#include <algorithm>

#include "flops/configs/model_file.hpp"
#include "text/glob.hpp"

namespace flopgate {

const BaseFailure* failure_of(const BenchmarkId& id, const std::vector<BaseFailure>& failures) {
  const auto found = std::ranges::find_if(failures, [&](const BaseFailure& failure) {
    return glob_matches(failure.suite, id.suite) && glob_matches(failure.executable, id.executable);
  });
  return found == failures.end() ? nullptr : &*found;
}

bool BenchmarkPair::may_use_device() const {
  const auto may = [&](const std::optional<Benchmark>& side) {
    return side && (runs_on_gpu(*side) || side->clock == Clock::kItsOwn);
  };
  return may(base) || may(head);
}

std::vector<Run> BenchmarkPair::head_runs(std::size_t most_samples) const {
  std::vector<Run> runs = head->result.runs;
  for (const auto* some : {&samples, &head_samples}) {
    for (std::size_t i = 0; i < std::min(some->size(), most_samples); ++i) {
      runs.insert(runs.end(), (*some)[i].head.begin(), (*some)[i].head.end());
    }
  }
  return runs;
}

bool BenchmarkPair::is_matched_by(const std::string& glob) const {
  return glob_matches(glob, id().name) || (base && glob_matches(glob, base->id.name));
}

const Counts* BenchmarkPair::stored_in(const Baselines& stored) const {
  const Counts* found = stored.find(id());
  return found == nullptr && base ? stored.find(base->id) : found;
}

ModelSide completed(ModelSide side, const ModelCase& id, const Config& config) {
  if (const ModelEntry* entry = config.find_model(id.model)) {
    for (const Workload& workload : entry->workloads) {
      if (workload.seq.digits() != id.seq) continue;
      side.entry = *entry;
      side.workload = workload;
      if (side.text) side.model = parse_model(*side.text, side.file ? "model.toml" : entry->config);
      return side;
    }
  }
  throw Error("its config has no model {}", id.name());
}

Budget Sides::budget() const {
  const std::optional<double>& before = base.config.time.budget_seconds;
  const std::optional<double>& after = head.config.time.budget_seconds;
  return {std::max(before.value_or(0), after.value_or(0)), !before || !after};
}

RuleTarget target_of(const Benchmark& benchmark) {
  return {benchmark.id.suite, benchmark.id.name, printable(benchmark.listed_name)};
}

bool is_skipped(const Result& result, const Policy& policy) {
  return result.outcome == Outcome::kSkipped || result.outcome == Outcome::kNoDevice ||
         (result.outcome == Outcome::kErrored &&
          any_glob_matches(policy.allow_errors, result.message));
}

Policy policy_of(const BenchmarkPair& pair, const Sides& sides) {
  if (pair.base) return policy_for(sides.base.config, target_of(*pair.base));
  // A broken base cannot say what it has, so its policy covers its whole suite.
  const bool base_may_have_it = sides.failure_of(pair.id()) != nullptr &&
                                sides.base.config.find_suite(pair.id().suite) != nullptr;
  return policy_for((base_may_have_it ? sides.base : sides.head).config, target_of(*pair.head));
}

Policy head_policy_of(const BenchmarkPair& pair, const Sides& sides) {
  return policy_for(sides.head.config, target_of(*pair.head));
}

Policy counting_policy(const BenchmarkPair& pair, const Sides& sides) {
  Policy policy = pair.policy;
  const Policy head = head_policy_of(pair, sides);
  if (head.executed.counts && !policy.executed.range) policy.executed = head.executed;
  if (!policy.instruction_tolerance) policy.instruction_tolerance = head.instruction_tolerance;
  policy.memory_tolerance.insert(head.memory_tolerance.begin(), head.memory_tolerance.end());
  return policy;
}

BenchmarkPairs with_risk(BenchmarkPairs pairs, double false_alarm_rate) {
  double metrics = 0;
  for (const BenchmarkPair& pair : pairs)
    metrics += 1 + static_cast<double>(pair.policy.counters.size());
  for (BenchmarkPair& pair : pairs) pair.false_alarm_risk = false_alarm_rate / metrics;
  return pairs;
}

Evidence with_policies(Evidence evidence, std::optional<double> tolerance) {
  std::map<BenchmarkId, Policy> policies;
  for (BenchmarkPair& pair : evidence.benchmarks) {
    pair.policy = policy_of(pair, evidence.sides);
    pair.policy.tolerance = tolerance.value_or(pair.policy.tolerance);
    policies.emplace(pair.id(), pair.policy);
  }
  for (BenchmarkPair& pair : evidence.drift.totals) pair.policy = drift_policy(policies[pair.id()]);
  for (BenchmarkPair& pair : evidence.drift.shares) pair.policy = share_policy(policies[pair.id()]);
  return evidence;
}

}  // namespace flopgate
