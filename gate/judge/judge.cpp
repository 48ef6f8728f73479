#include "judge/judge.hpp"

#include <algorithm>

#include "config/changes.hpp"
#include "judge/checks.hpp"
#include "text/glob.hpp"

namespace flopgate {
namespace {

Check judge_removed(const BenchmarkPair& pair, const Sides& sides) {
  Check check{.detail = "the head no longer has this benchmark"};
  check.status = accepts_removal(pair, Metric::kTime, sides) ? Status::kAccepted : Status::kRemoved;
  if (pair.base->ran()) check.base = pair.base->result.runs.front().real_nanoseconds;
  return check;
}

// Where the base cannot run it either no check is lost, so the head may set it aside.
bool is_set_aside(const BenchmarkPair& pair, const Sides& sides) {
  if (!pair.base || pair.base->result.outcome != pair.head->result.outcome) return false;
  const Policy policy = head_policy_of(pair, sides);
  return !policy.selected ||
         (is_skipped(pair.base->result, policy) && is_skipped(pair.head->result, policy));
}

Check judge_not_run(const BenchmarkPair& pair, const Sides& sides) {
  const Result& head = pair.head->result;
  if (is_set_aside(pair, sides)) return {.status = Status::kSkipped, .detail = head.message};
  if (!is_skipped(head, pair.policy)) {
    const bool by_itself = head.outcome == Outcome::kErrored;
    return {.detail = by_itself ? "it reported an error: " + head.message : head.message};
  }
  const bool base_is_silent = !pair.base || pair.base->result.outcome == Outcome::kUnavailable;
  if (!head.blames_machine && (base_is_silent || is_skipped(pair.base->result, pair.policy))) {
    return {.status = Status::kSkipped, .detail = head.message};
  }
  return {.detail = fmt::format(
              "{} at the head but not at the base: {}",
              head.outcome == Outcome::kNoDevice ? "its GPU is missing" : "it is skipped",
              head.message)};
}

// What concerns many benchmarks is said once.
Strings shared_notes(const BenchmarkPairs& pairs, const Sides& sides) {
  Strings without_device;
  std::map<std::string, Strings> warned;
  std::set<std::string> unstored;
  for (const BenchmarkPair& pair : pairs) {
    if (!pair.head) continue;
    const Result& head = pair.head->result;
    if (!head.warning.empty()) warned[head.warning].push_back(pair.id().name);
    // Skipped checks are otherwise listed only on request, and a runner may have lost its GPU.
    if (head.outcome == Outcome::kNoDevice &&
        judge_not_run(pair, sides).status == Status::kSkipped) {
      without_device.push_back(head.message);
    }
    if (!sides.stored_machine || !pair.both_ran()) continue;
    for (const NoisyMetric& metric : noisy_metrics_of(pair, sides)) {
      if (const auto why = obstacle_to_stored(pair, metric, sides)) {
        unstored.insert("the base is timed instead where " + *why);
      }
    }
  }
  Strings notes(unstored.begin(), unstored.end());
  if (!without_device.empty()) {
    notes.push_back(fmt::format("{} skipped, as the GPU is missing here: {}",
                                counted(without_device.size(), "benchmark"),
                                without_device.front()));
  }
  for (const auto& [warning, names] : warned) {
    notes.push_back(fmt::format("for {}, such as {}, {}", counted(names.size(), "benchmark"),
                                names.front(), warning));
  }
  return notes;
}

// A suite or a rule that covers nothing is often a typo.
Strings idle_settings(const Evidence& evidence) {
  const Config& config = evidence.sides.head.config;
  std::vector<RuleTarget> targets;
  for (const BenchmarkPair& pair : evidence.benchmarks) {
    if (pair.head) targets.push_back(target_of(*pair.head));
  }
  for (const ModelPair& model : evidence.models) {
    for (const Component part : all_components())
      targets.push_back({kModelSuite, model.id.name(part), model.id.name()});
  }
  Strings notes;
  for (const Suite& suite : config.suites) {
    if (std::ranges::count(targets, suite.name, &RuleTarget::suite) == 0) {
      notes.push_back("suite " + suite.name + " selects no benchmark");
    }
  }
  for (const Rule& rule : config.rules) {
    if (std::ranges::none_of(targets, [&](const RuleTarget& t) { return applies_to(rule, t); })) {
      notes.push_back(describe(rule) + " matches no selected benchmark");
    }
  }
  return notes;
}

// A permission that matches nothing was mistyped, or its benchmark was renamed without an alias.
Strings idle_permissions(const Evidence& evidence) {
  const Baselines& head = evidence.sides.head.baselines;
  // A part of a check knows the other benchmarks only from the baselines.
  const bool is_part = evidence.selection.shard || !evidence.selection.options().empty();
  if (is_part && !head.benchmarks) return {};
  Strings notes;
  for (const auto& [allowance, reason] : head.allowances) {
    const std::string& glob = allowance.match;
    const auto is_run = [&](const BenchmarkPair& p) { return p.head && p.is_matched_by(glob); };
    const auto is_stored = [&](const auto& entry) { return glob_matches(glob, entry.first.name); };
    if (evidence.sides.base.baselines.allowances.contains(allowance) ||
        std::ranges::any_of(evidence.benchmarks, is_run) ||
        (is_part && std::ranges::any_of(*head.benchmarks, is_stored))) {
      continue;
    }
    notes.push_back(fmt::format(
        "the permission for {} ({}) matches no benchmark; if that was renamed, give it an alias",
        glob, reason));
  }
  return notes;
}

// All that a report says even if nothing could be measured.
Report report_without_checks(const Evidence& evidence) {
  const Sides& sides = evidence.sides;
  Report report{.base = evidence.base,
                .head = evidence.head,
                .strict = evidence.strict,
                .errors = evidence.errors,
                .notes = evidence.notes,
                .policy_changes = policy_changes(sides.base.config, sides.head.config),
                .reference = evidence.reference,
                .shard = evidence.selection.shard,
                .description_changes = description_changes(sides.base.config, sides.head.config)};
  if (report.shard) {
    Strings words = evidence.selection.options();
    words.emplace_back(evidence.against_stored ? "--against stored" : "--against base");
    std::ranges::sort(words);
    report.shard->selection = join(words, " ");
  }
  return report;
}

}  // namespace

std::vector<Check> judge_pair(const BenchmarkPair& pair, const Sides& sides) {
  std::vector<Check> checks;
  if (!pair.head) {
    checks = {judge_removed(pair, sides)};
  } else if (!pair.head->ran()) {
    checks = {judge_not_run(pair, sides)};
  } else {
    checks = judge_noisy(pair, sides);
    judge_mapping(checks.front(), pair, sides);
    append(checks, judge_counts(pair, sides));
    append(checks, judge_observed(pair, sides));
    explain_moves(pair, checks);
    add_causes(pair, checks);
  }
  for (Check& check : checks) {
    check.id = pair.id();
    check.advisory = check.advisory || (pair.policy.advisory && pair.head);
  }
  if (pair.base && pair.base->id.name != pair.id().name) {
    checks.front().add_detail("renamed from " + pair.base->id.name);
  }
  if (pair.base && !pair.base->stand_in.empty()) {
    checks.front().add_detail(fmt::format("{:.7} stands in for the base", pair.base->stand_in));
  }
  return checks;
}

bool observations_fail(const BenchmarkPair& pair, const Sides& sides,
                       const std::vector<Metric>& metrics) {
  return std::ranges::any_of(judge_observed(pair, sides), [&](const Check& check) {
    return fails_gate(check, true) && std::ranges::count(metrics, check.metric) > 0;
  });
}

std::optional<double> slowdown_of(const BenchmarkPair& pair, const Sides& sides) {
  for (const Check& check : judge_noisy(pair, sides)) {
    if (check.metric == Metric::kTime && check.status == Status::kWorse) return check.ratio;
  }
  return std::nullopt;
}

Report judge(const Evidence& evidence) {
  Report report = report_without_checks(evidence);
  if (!evidence.is_complete) {
    if (report.errors.empty()) report.errors.emplace_back("the check did not finish");
    return report;
  }
  const Sides& sides = evidence.sides;
  const Selection& selection = evidence.selection;
  report.checks = judge_models(evidence.models, sides);
  for (const BenchmarkPair& pair : evidence.benchmarks)
    append(report.checks, judge_pair(pair, sides));
  append(report.notes, shared_notes(evidence.benchmarks, sides));
  append(report.notes, layout_notes(evidence.benchmarks, sides));
  // With no baselines to fall back on, a base that did not run excuses nothing.
  require_a_comparison(report, !sides.are_files);
  if (selection.has_unsharded_work()) {
    append(report.checks, judge_references(sides));
    append(report.notes, idle_permissions(evidence));
  }
  append(report.checks, judge_drift(evidence));
  for (Check& check : report.checks) {
    check.base_broken = check.base_broken && !sides.are_files;
    const auto trend = evidence.trends.find(check.id);
    if (check.metric == Metric::kTime && trend != evidence.trends.end())
      check.trend = trend->second;
  }
  add_next_steps(report, evidence);
  if (!sides.are_files && !selection.shard && selection.options().empty()) {
    append(report.notes, idle_settings(evidence));
  }
  return report;
}

}  // namespace flopgate
