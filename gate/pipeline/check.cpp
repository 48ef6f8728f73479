#include "pipeline/check.hpp"

#include <algorithm>

#include "measure/executed_counts.hpp"
#include "measure/paired_timing.hpp"
#include "measure/stored_timing.hpp"
#include "pipeline/drift.hpp"
#include "pipeline/history.hpp"
#include "system/interrupt.hpp"
#include "verdict/idle_settings.hpp"
#include "verdict/judge.hpp"
#include "verdict/judge_drift.hpp"
#include "verdict/judge_models.hpp"
#include "verdict/next_steps.hpp"

namespace flopgate {
namespace {

Commands commands_for(const CheckOptions& options, const Revisions& revisions) {
  Commands commands;
  for (const std::string& option : options.scope.selection()) commands.selection += " " + option;
  if (const std::string& base = revisions.base.argument; !base.empty()) {
    commands.check += " --base " + base;
    commands.accept += " --base " + base;
  }
  if (!revisions.head.argument.empty()) commands.check += " --head " + revisions.head.argument;
  if (options.against_stored) commands.check += " --against stored";
  return commands;
}

std::string selection_of(const CheckOptions& options) {
  Strings words = options.scope.selection();
  words.emplace_back(options.against_stored ? "--against stored" : "--against base");
  std::ranges::sort(words);
  return join(words, " ");
}

}  // namespace

void run_check(const CheckOptions& options, Report& report) {
  const Supervision supervision;
  Progress progress;
  const Scope& scope = options.scope;
  report.shard = scope.shard;
  if (report.shard) report.shard->selection = selection_of(options);
  Trial trial(scope, report, progress);
  Sides& sides = trial.sides();
  sides.share_of_risk = risk_left_by_drift(trial) / (scope.shard ? scope.shard->count : 1);
  report.checks = judge_models(trial.claimed_models(progress), sides);
  if (options.against_stored && !trial.subjects().empty()) {
    if (sides.head.baselines.timings.empty() && sides.base.baselines.timings.empty()) {
      throw Error("--against stored: no timings are stored; run: flopgate accept --timings");
    }
    report.add_notes(
        time_against_stored(trial.subjects(), sides, trial.harnesses().head, progress));
  }
  time_in_pairs(trial.subjects(), sides, trial.harnesses(), progress);
  report.add_notes(count_executed(trial.subjects(), sides, trial.harnesses(), progress));
  throw_if_interrupted();

  judge_all(trial.subjects(), sides, report);
  if (const auto moved = judge_reference(sides); moved && scope.has_unsharded_work()) {
    report.checks.push_back(*moved);
  }
  check_drift(trial, report, progress);
  throw_if_interrupted();
  add_trends(Git{trial.root()}, report);
  add_next_steps(report, commands_for(options, trial.revisions()));
  if (scope.suites.empty() && scope.filters.empty() && !scope.shard) {
    report.add_notes(idle_settings(trial.subjects(), sides.head.config));
  }
}

}  // namespace flopgate
