#include "pipeline/check.hpp"

#include "measure/executed_counts.hpp"
#include "measure/paired_timing.hpp"
#include "measure/stored_timing.hpp"
#include "system/interrupt.hpp"
#include "verdict/idle_settings.hpp"
#include "verdict/judge.hpp"
#include "verdict/judge_models.hpp"
#include "verdict/next_steps.hpp"

namespace flopgate {
namespace {

Commands commands_for(const CheckOptions& options) {
  Commands commands{.against_stored = options.against_stored};
  const auto& [base, head, against_itself] = options.scope.revisions;
  if (base) {
    commands.check += " --base " + shell_word(*base);
    commands.accept += " --base " + shell_word(*base);
  }
  if (head) commands.check += " --head " + shell_word(*head);
  if (options.against_stored) commands.check += " --against stored";
  return commands;
}

}  // namespace

void run_check(const CheckOptions& options, Report& report) {
  const Supervision supervision;
  Progress progress;
  Trial trial(options.scope, report, progress);
  const Sides& sides = trial.sides();
  report.checks = judge_models(trial.claimed_models(progress), sides);
  if (!options.against_stored || trial.subjects().empty()) {
    time_in_pairs(trial.subjects(), sides, trial.harnesses(), progress);
  } else if (sides.head.baselines.timings.empty() && sides.base.baselines.timings.empty()) {
    throw Error("--against stored: no timings are stored; run: flopgate accept --timings");
  } else {
    time_against_stored(trial.subjects(), sides, trial.harnesses().head, progress);
  }
  report.add_notes(count_executed(trial.subjects(), sides, trial.harnesses(), progress));
  throw_if_interrupted();

  judge_all(trial.subjects(), sides, report);
  add_next_steps(report, commands_for(options));
  if (options.scope.suites.empty() && options.scope.filters.empty()) {
    report.add_notes(idle_settings(trial.subjects(), sides.head.config));
  }
}

}  // namespace flopgate
