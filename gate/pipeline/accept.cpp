#include "pipeline/accept.hpp"

#include <algorithm>

#include "measure/executed_counts.hpp"
#include "measure/stored_timing.hpp"
#include "repo/commits.hpp"
#include "store/baseline_files.hpp"
#include "system/interrupt.hpp"
#include "system/machine.hpp"
#include "text/glob.hpp"
#include "text/printable.hpp"
#include "verdict/acceptance.hpp"
#include "verdict/judge.hpp"
#include "verdict/judge_drift.hpp"
#include "verdict/judge_models.hpp"

namespace flopgate {
namespace {

void require_benchmark(const std::vector<Subject>& subjects, const Allowance& allowance) {
  Strings names;
  Strings counters;
  for (const Subject& subject : subjects) {
    if (subject.head) names.push_back(subject.id().name);
    for (const auto& counter : subject.policy.counters)
      counters.push_back(printable(counter.first));
  }
  require_matches("--slower", {allowance.match}, names);
  if (!allowance.counter.empty())
    require_matches("--counter", {glob_escape(printable(allowance.counter))}, counters);
}

// Whether a stored entry stays although this run did not cover it.
bool stays(const BenchmarkId& id, const Scope& scope, Trial& trial) {
  if (!scope.has_suite(id.suite) || !scope.has_name(id.name) || trial.head_lists(id)) return true;
  // Neither side lists it here, and this change did not remove it: it is another machine's.
  const Sides& sides = trial.sides();
  return trial.revisions().base_is_fork_point && sides.breakage_of(id) == nullptr &&
         sides.base.baselines.find(id) != nullptr &&
         sides.head.config.find_suite(id.suite) != nullptr;
}

std::string reference_commit(const std::string& revision) {
  return commit_of_option(*Commits::open(find_repository(fs::current_path())), "--reference",
                          revision);
}

void note_unmerged_reference(const std::string& reference, const Trial& trial, Report& report) {
  const std::optional<std::string>& base = trial.revisions().base.commit;
  if (!base || Commits::open(trial.root())->merge_base(reference, *base) == reference) return;
  report.notes.push_back(
      fmt::format("the reference is not in the base's history; if a squash or a rebase leaves it "
                  "behind, clones "
                  "will lack it. A commit of the default branch is safer, such as {:.12}",
                  *base));
}

}  // namespace

Accepted run_accept(const AcceptOptions& options) {
  const Supervision supervision;
  Progress progress;
  Accepted accepted;
  const std::optional<std::string> reference =
      options.reference ? std::optional(reference_commit(*options.reference)) : std::nullopt;
  Trial trial(options.scope, accepted.report, progress);
  Sides& sides = trial.sides();
  std::vector<Subject>& subjects = trial.subjects();
  const std::vector<ModelSubject>& models = trial.claimed_models(progress);
  if (subjects.empty() && models.empty())
    throw Error("nothing was accepted: no benchmark is selected");
  if (subjects.empty() && options.timings) throw Error("--timings: no benchmark is selected");
  if (options.slower) require_benchmark(subjects, *options.slower);
  const StoredTimings timings =
      options.timings ? take_timings(subjects, sides, trial.harnesses().head, progress)
                      : StoredTimings{};

  // From the user's tree, as the checkout lacks whatever git ignores.
  const Baselines old = sides.head.baselines = read_baselines(trial.root());
  accepted.report.add_notes(count_executed(subjects, sides, trial.harnesses(), progress));
  Baselines& baselines = sides.head.baselines;
  if (!models.empty()) baselines = accept_models(models, sides);
  if (!subjects.empty()) {
    baselines = accept_counts(
        subjects, sides, [&](const BenchmarkId& id) { return stays(id, options.scope, trial); });
  }
  if (options.slower) {
    Allowance allowance = *options.slower;
    allowance.base_commit = sides.base_commit;
    accept_slower(baselines, sides.base.baselines, allowance, options.reason);
  }
  if (options.timings) accept_timings(baselines, machine_fingerprint(), timings);
  if (reference) {
    baselines.reference = reference;
    note_unmerged_reference(*reference, trial, accepted.report);
  }
  throw_if_interrupted();
  accepted.files = write_baselines(trial.root(), baselines, old);

  accepted.report.checks = judge_models(models, sides);
  if (const auto moved = judge_reference(sides)) accepted.report.checks.push_back(*moved);
  for (const Subject& subject : subjects) {
    for (Check& check : judge(subject, sides)) {
      if (!is_gauge(check) || !subject.head) accepted.report.checks.push_back(std::move(check));
    }
  }
  return accepted;
}

}  // namespace flopgate
