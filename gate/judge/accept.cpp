#include "judge/accept.hpp"

#include <algorithm>
#include <cmath>

#include "judge/checks.hpp"
#include "judge/judge.hpp"
#include "stats/intervals.hpp"
#include "text/error.hpp"
#include "text/glob.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

[[noreturn]] void refuse(const std::string& name, const std::string& why) {
  throw Error("nothing was accepted, because of {}: {}", name, why);
}

Counts counts_to_store(const BenchmarkPair& pair, const Sides& sides) {
  const Counts* stored = pair.stored_in(sides.head.baselines);
  if (!pair.head->ran()) {
    const Check check = judge_pair(pair, sides).front();
    if (check.status != Status::kSkipped) refuse(pair.id().name, check.detail);
    // Another machine may be able to run it.
    return stored == nullptr ? Counts{} : *stored;
  }
  Work work = works_of(pair, sides).head;
  if (!work.errors.empty()) refuse(pair.id().name, work.errors.begin()->second);
  for (const Check& check : judge_observed(pair, sides)) {
    if (check.status == Status::kError) refuse(pair.id().name, check.detail);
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
void follow_rename(Baselines& baselines, const BenchmarkPair& pair) {
  if (!pair.base || pair.base->id == pair.id()) return;
  for (auto& [machine, timings] : baselines.timings) {
    for (auto old = timings.lower_bound({pair.base->id, ""});
         old != timings.end() && old->first.first == pair.base->id; old = timings.erase(old)) {
      timings.insert({{pair.id(), old->first.second}, old->second});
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

Baselines accept_counts(const std::vector<BenchmarkPair>& pairs, const Sides& sides,
                        const std::function<bool(const BenchmarkId&)>& keep) {
  Sides accepted = sides;
  Baselines& baselines = accepted.head.baselines;
  auto& benchmarks = baselines.benchmarks ? *baselines.benchmarks : baselines.benchmarks.emplace();
  std::erase_if(benchmarks, [&](const auto& entry) { return !keep(entry.first); });
  for (const BenchmarkPair& pair : pairs) {
    if (pair.base) benchmarks.erase(pair.base->id);
  }
  for (const BenchmarkPair& pair : pairs) {
    if (pair.head) benchmarks[pair.id()] = counts_to_store(pair, sides);
  }

  for (const BenchmarkPair& pair : pairs) {
    follow_rename(baselines, pair);
    const std::optional<Removal> mapping = remapping_of(pair, sides);
    if (mapping && !adds_removal(mapping->id, mapping->metric, sides.base.baselines, baselines))
      baselines.removals.insert(*mapping);
    for (const Check& check : judge_pair(pair, accepted)) {
      if (check.status == Status::kRemoved) {
        baselines.removals.insert({check.id, check.metric, sides.base_commit});
      } else if (is_a_rise(check) && row_of(check.metric).kind == MetricKind::kObserved) {
        accept_rise(baselines, check, sides);
      }
    }
  }
  return baselines;
}

Baselines accept_models(const std::vector<ModelPair>& pairs, const Sides& sides) {
  Sides accepted = sides;
  Baselines& baselines = accepted.head.baselines;
  auto& models = baselines.models ? *baselines.models : baselines.models.emplace();
  for (const ModelPair& pair : pairs) {
    models.erase(pair.id);
    if (pair.head) models[pair.id] = counts_of(*pair.head);
  }
  for (const Check& check : judge_models(pairs, accepted)) {
    if (check.status == Status::kError) refuse(check.id.name, check.detail);
    if (check.status == Status::kRemoved)
      baselines.removals.insert({check.id, check.metric, sides.base_commit});
  }
  return baselines;
}

void refuse_renames(const Evidence& evidence, const Acceptance& acceptance) {
  BenchmarkPairs pairs = acceptance.unselected;
  for (const BenchmarkPair& pair : evidence.benchmarks) {
    const bool is_settled = !pair.head && (any_glob_matches(acceptance.drops, pair.id().name) ||
                                           accepts_removal(pair, Metric::kTime, evidence.sides));
    if ((!pair.head || !pair.base) && !is_settled) pairs.push_back(pair);
  }
  std::map<std::string, std::string> advice;
  for (const Rename& rename : likely_renames(pairs)) {
    advice.emplace(rename.match + rename.alias,
                   fmt::format("{} is gone, and {}\n  to keep comparing them, run: {}\n  if it is "
                               "gone for good, add: --drop {}",
                               rename.from->id.name, describe(rename), alias_command(rename),
                               shell_word(rename.alias)));
  }
  if (advice.empty()) return;
  std::string text;
  for (const auto& [rule, lines] : advice) text += "\n" + lines;
  throw Error("nothing was accepted, because a rename would lose its comparison:{}", text);
}

// Nothing where no slowdown shows, as when the permission comes before the change.
std::map<std::string, double> slowdowns_in(const BenchmarkPairs& timed,
                                           const Allowance& allowance) {
  std::map<std::string, double> ratios;
  bool shows = false;
  for (const BenchmarkPair& pair : timed) {
    if (!pair.both_ran()) continue;
    const auto found = compare(pair, noisy_metrics_of(pair, {}).front(), {});
    if (!found || !std::isfinite(found->estimate.ratio)) continue;
    const double ratio = std::clamp(found->estimate.ratio, 1.0, 1 + allowance.by);
    ratios[pair.id().name] = std::max(ratios[pair.id().name], ratio);
    shows = shows || ratio > 1 + share_policy(pair.policy).tolerance;
  }
  if (!shows) ratios.clear();
  return ratios;
}

void accept_slower(Baselines& head, const Baselines& base, Allowance allowance,
                   const Acceptance& acceptance) {
  constexpr double kSameSlowdown = 0.02;
  // As it will read back, so that adding it twice changes nothing.
  allowance.by = parse_percent(format_percent(allowance.by));
  allowance.change = fmt::format(
      "{:08x}",
      stable_hash(join({allowance.base_commit, allowance.match, acceptance.reason}, "\n")));
  for (const auto& [old, reason] : head.allowances) {
    if (!base.allowances.contains(old)) allowance.change = old.change;
  }
  std::erase_if(head.allowances, [&](const auto& entry) {
    const Allowance& old = entry.first;
    return !base.allowances.contains(old) && old.match == allowance.match &&
           old.counter == allowance.counter;
  });
  head.allowances[allowance] = acceptance.reason;
  for (const auto& [name, ratio] : slowdowns_in(acceptance.timed, allowance)) {
    double& stored = head.slowdowns[allowance][name];
    if (std::abs(ratio - stored) > kSameSlowdown * ratio) stored = ratio;
  }
}

void accept_reference(Baselines& head, const std::string& commit,
                      const std::optional<std::string>& glob) {
  if (!glob) {
    if (head.reference != commit) head.moved_references.clear();
    head.reference = commit;
    return;
  }
  if (!head.reference) throw Error("--for: there is no reference yet; set one for all first");
  std::int64_t order = 1;
  for (const auto& [match, moved] : head.moved_references) {
    if (match != *glob || moved.commit != commit) order = std::max(order, moved.order + 1);
  }
  head.moved_references[*glob] = {commit, order};
  if (references_in(head).size() > 1 + kMostMovedReferences) {
    throw Error("--for: at most {} commits may stand beside the reference; move it for all instead",
                kMostMovedReferences);
  }
}

// The timing that is stored already stays, unless the figures prove it out of date.
StoredTiming timing_to_store(const std::vector<double>& figures, const NoisyMetric& metric,
                             const std::optional<StoredTiming>& old) {
  const Interval interval = median_interval(figures, kMissRisk);
  if (old) {
    const Band band =
        NoisyMetric{.tolerance = metric.tolerance, .floor = metric.floor}.band(old->median);
    if (ratio_of(old->high, interval.low) <= band.high &&
        ratio_of(old->low, interval.high) >= band.low)
      return *old;
  }
  return {median(figures), interval.low, interval.high};
}

// It drops the machine's timings of benchmarks that are no longer listed.
void accept_timings(Baselines& head, const std::string& machine, const Evidence& evidence) {
  StoredTimings& stored = head.timings[machine];
  std::erase_if(stored, [&](const auto& old) { return head.find(old.first.first) == nullptr; });
  for (const BenchmarkPair& pair : evidence.benchmarks) {
    for (const NoisyMetric& metric : noisy_metrics_of(pair, evidence.sides)) {
      const std::vector<double> figures = head_figures(pair, metric);
      if (figures.empty()) continue;
      stored[{pair.id(), metric.counter}] = timing_to_store(
          figures, metric, stored_timing(evidence.sides.head.baselines, pair, metric, machine));
    }
  }
}

}  // namespace

Baselines accept(const Evidence& evidence, const Acceptance& acceptance) {
  refuse_renames(evidence, acceptance);
  Sides sides = evidence.sides;
  Baselines& baselines = sides.head.baselines;
  if (!evidence.models.empty()) baselines = accept_models(evidence.models, sides);
  if (!evidence.benchmarks.empty())
    baselines = accept_counts(evidence.benchmarks, sides, acceptance.keeps);
  if (std::optional<Allowance> allowance = acceptance.slower) {
    allowance->base_commit = sides.base_commit;
    accept_slower(baselines, sides.base.baselines, *allowance, acceptance);
  }
  if (acceptance.machine) accept_timings(baselines, *acceptance.machine, evidence);
  if (acceptance.reference)
    accept_reference(baselines, *acceptance.reference, acceptance.reference_for);
  return baselines;
}

Report judge_acceptance(const Evidence& evidence) {
  Report report{.checks = judge_models(evidence.models, evidence.sides)};
  append(report.checks, judge_references(evidence.sides));
  for (const BenchmarkPair& pair : evidence.benchmarks) {
    for (Check& check : judge_pair(pair, evidence.sides)) {
      if (!is_noisy(check) || !pair.head) report.checks.push_back(std::move(check));
    }
  }
  return report;
}

}  // namespace flopgate
