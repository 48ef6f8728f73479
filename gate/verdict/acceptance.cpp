#include "verdict/acceptance.hpp"

#include <algorithm>

#include "text/error.hpp"
#include "text/quantity.hpp"
#include "verdict/judge.hpp"
#include "verdict/judge_executed.hpp"
#include "verdict/judge_models.hpp"
#include "verdict/work.hpp"

namespace flopgate {
namespace {

[[noreturn]] void refuse(const std::string& name, const std::string& why) {
  throw Error("nothing was accepted, because of {}: {}", name, why);
}

Counts counts_to_store(const Subject& subject, const Sides& sides) {
  const Counts* stored = subject.stored_in(sides.head.baselines);
  if (!subject.head->ran()) {
    const Check check = judge(subject, sides).front();
    if (check.status != Status::kSkipped) refuse(subject.id().name, check.detail);
    // Another machine may be able to run it.
    return stored == nullptr ? Counts{} : *stored;
  }
  Work work = works_of(subject, sides).head;
  if (!work.errors.empty()) refuse(subject.id().name, work.errors.begin()->second);
  for (const Check& check : judge_executed(subject, sides)) {
    if (check.status == Status::kError) refuse(subject.id().name, check.detail);
  }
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

// Timings move to the new name for every machine, or they would quietly stop judging.
void follow_rename(Baselines& baselines, const Subject& subject) {
  if (!subject.base || subject.base->id == subject.id()) return;
  for (auto& [machine, timings] : baselines.timings) {
    for (auto old = timings.lower_bound({subject.base->id, ""});
         old != timings.end() && old->first.first == subject.base->id; old = timings.erase(old)) {
      timings.insert({{subject.id(), old->first.second}, old->second});
    }
  }
}

// A count that does not repeat is inconclusive, which fails under --strict.
bool is_a_rise(const Check& check) {
  return !check.expected && (check.status == Status::kWorse ||
                             (check.status == Status::kInconclusive && check.tolerance &&
                              check.ratio > 1 + *check.tolerance));
}

// In place of any that this change has already.
void accept_rise(Baselines& head, const Check& check, const Sides& sides) {
  std::erase_if(head.rises, [&](const Rise& old) {
    return old.id == check.id && old.metric == check.metric &&
           !sides.base.baselines.rises.contains(old);
  });
  head.rises.insert({check.id, check.metric, sides.base_commit,
                     std::get<Count>(check.base).to_double(),
                     std::get<Count>(check.head).to_double()});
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

  for (const Subject& subject : subjects) {
    follow_rename(baselines, subject);
    for (const Check& check : judge(subject, accepted)) {
      if (check.status == Status::kRemoved) {
        baselines.removals.insert({check.id, check.metric, sides.base_commit});
      } else if (is_a_rise(check) && std::ranges::count(kExecutedMetrics, check.metric) > 0) {
        accept_rise(baselines, check, sides);
      }
    }
  }
  return baselines;
}

Baselines accept_models(const std::vector<ModelSubject>& subjects, const Sides& sides) {
  Sides accepted = sides;
  Baselines& baselines = accepted.head.baselines;
  auto& models = baselines.models ? *baselines.models : baselines.models.emplace();
  for (const ModelSubject& subject : subjects) {
    models.erase(subject.id);
    if (subject.head) models[subject.id] = counts_of(*subject.head);
  }
  for (const Check& check : judge_models(subjects, accepted)) {
    if (check.status == Status::kError) refuse(check.id.name, check.detail);
    if (check.status == Status::kRemoved)
      baselines.removals.insert({check.id, check.metric, sides.base_commit});
  }
  return baselines;
}

void accept_slower(Baselines& head, const Baselines& base, Allowance allowance,
                   const std::string& reason) {
  // As it will read back, so that adding it twice changes nothing.
  allowance.by = parse_percent(format_percent(allowance.by));
  std::erase_if(head.allowances, [&](const auto& entry) {
    const Allowance& old = entry.first;
    return !base.allowances.contains(old) && old.match == allowance.match &&
           old.counter == allowance.counter;
  });
  head.allowances[allowance] = reason;
}

void accept_timings(Baselines& head, const std::string& machine, const StoredTimings& timings) {
  StoredTimings& stored = head.timings[machine];
  std::erase_if(stored, [&](const auto& old) { return head.find(old.first.first) == nullptr; });
  for (const auto& [key, timing] : timings) stored[key] = timing;
}

}  // namespace flopgate
