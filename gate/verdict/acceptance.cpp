#include "verdict/acceptance.hpp"

#include <algorithm>

#include "text/error.hpp"
#include "text/quantity.hpp"
#include "verdict/judge.hpp"
#include "verdict/work.hpp"

namespace flopgate {
namespace {

[[noreturn]] void refuse(const Subject& subject, const std::string& why) {
  throw Error("nothing was accepted, because of {}: {}", subject.id().name, why);
}

Counts counts_to_store(const Subject& subject, const Sides& sides) {
  const Counts* stored = subject.stored_in(sides.head.baselines);
  if (!subject.head->ran()) {
    const Check check = judge(subject, sides).front();
    if (check.status != Status::kSkipped) refuse(subject, check.detail);
    // Another machine may be able to run it.
    return stored == nullptr ? Counts{} : *stored;
  }
  Work work = work_of(*subject.head, sides.head.config, subject.policy.claim_tolerance);
  if (!work.errors.empty()) refuse(subject, work.errors.begin()->second);
  for (auto& [metric, count] : work.counts) {
    // A claim within its tolerance must not rewrite the file on every run.
    for (const auto& steady : {count_in(stored, metric), count_in(&work.counts, Metric::kFlops)}) {
      if (!steady || !work.agrees(metric, count, *steady)) continue;
      count = *steady;
      break;
    }
  }
  return work.counts;
}

}  // namespace

Baselines accept_counts(const std::vector<Subject>& subjects, const Sides& sides,
                        const std::function<bool(const BenchmarkId&)>& keep) {
  Sides accepted = sides;
  Baselines& baselines = accepted.head.baselines;
  auto& benchmarks = baselines.benchmarks ? *baselines.benchmarks : baselines.benchmarks.emplace();
  std::erase_if(benchmarks, [&](const auto& entry) { return !keep(entry.first); });
  for (const Subject& subject : subjects) {
    if (subject.base) benchmarks.erase(subject.base->id);
  }
  for (const Subject& subject : subjects) {
    if (subject.head) benchmarks[subject.id()] = counts_to_store(subject, sides);
  }

  std::set<Removal> removals;
  for (const Subject& subject : subjects) {
    for (const Check& check : judge(subject, accepted)) {
      if (check.status != Status::kRemoved) continue;
      removals.insert({check.id, check.metric, sides.base_commit});
    }
  }
  if (!removals.empty()) {
    std::erase_if(baselines.removals,
                  [&](const Removal& old) { return sides.base.baselines.removals.contains(old); });
    baselines.removals.merge(removals);
  }
  return baselines;
}

void accept_slower(Baselines& head, const Baselines& base, Allowance allowance) {
  // As it will read back, so that adding it twice changes nothing.
  allowance.by = parse_percent(format_percent(allowance.by));
  const bool is_there = std::ranges::any_of(head.allowances, [&](const Allowance& old) {
    return !base.allowances.contains(old) && old.match == allowance.match &&
           old.by == allowance.by && old.reason == allowance.reason;
  });
  if (is_there) return;
  std::erase_if(head.allowances, [&](const Allowance& old) {
    return base.allowances.contains(old) || old.match == allowance.match;
  });
  head.allowances.insert(std::move(allowance));
}

void accept_timings(Baselines& head, const std::string& machine, const StoredTimings& timings) {
  StoredTimings& stored = head.timings[machine];
  std::erase_if(stored, [&](const auto& old) { return head.find(old.first.first) == nullptr; });
  for (const auto& [key, timing] : timings) stored[key] = timing;
}

}  // namespace flopgate
