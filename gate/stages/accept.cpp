// The stages of `accept`, in their order.
#include "judge/accept.hpp"
#include "judge/judge.hpp"
#include "os/machine.hpp"
#include "probes/probe.hpp"
#include "stages/stages.hpp"
#include "text/glob.hpp"

namespace flopgate {
namespace {

void require_something(const Plan& plan, const AcceptOptions& options) {
  if (plan.benchmarks.empty() && plan.models.empty())
    throw Error("nothing was accepted: no benchmark is selected");
  if (plan.benchmarks.empty() && options.timings)
    throw Error("--timings: no benchmark is selected");
  if (!options.slower) return;
  Strings names;
  Strings counters;
  for (const BenchmarkPair& pair : plan.benchmarks) {
    if (pair.head) names.push_back(pair.id().name);
    for (const auto& counter : pair.policy.counters) counters.push_back(printable(counter.first));
  }
  require_matches("--slower", {options.slower->match}, names);
  if (const std::string& counter = options.slower->counter; !counter.empty()) {
    require_matches("--counter", {glob_escape(printable(counter))}, counters);
  }
}

// Which stored entries stay, although this run did not cover them.
std::function<bool(const BenchmarkId&)> entries_to_keep(const BuiltRevisions& built,
                                                        const Selection& selection,
                                                        bool base_is_fork_point) {
  std::set<BenchmarkId> listed;
  for (const Benchmark& benchmark : built.head.benchmarks) listed.insert(benchmark.id);
  return [=, &sides = built.sides](const BenchmarkId& id) {
    if (!selection.has_suite(id.suite) || !selection.has_name(id.name) || listed.contains(id))
      return true;
    // Neither side lists it here, and this change did not remove it: it is another machine's.
    return base_is_fork_point && sides.failure_of(id) == nullptr &&
           sides.base.baselines.find(id) != nullptr &&
           sides.head.config.find_suite(id.suite) != nullptr;
  };
}

}  // namespace

Accepted run_accept(const AcceptOptions& options) {
  const Supervision supervision;
  Repository repository({});
  const Commits commits(repository.root());
  Acceptance acceptance{.slower = options.slower, .reason = options.reason};
  if (options.reference)
    acceptance.reference = commit_of_option(commits, "--reference", *options.reference);
  if (options.timings) acceptance.machine = machine_fingerprint();

  const Revisions revisions = repository.choose(options.scope.revisions);
  const Checkouts checkouts = check_out(repository, revisions, options.scope);
  const BuiltRevisions built = build_revisions(repository, checkouts, options.scope);
  const Plan plan = make_plan(checkouts, built, options.scope);
  require_something(plan, options);
  acceptance.keeps = entries_to_keep(built, options.scope, revisions.base_is_fork_point);

  Evidence evidence{.sides = built.sides};
  evidence.models = run_claims(plan.models, checkouts, repository.progress());
  // From the user's tree, as the checkout lacks whatever git ignores.
  const Baselines old = evidence.sides.head.baselines = read_baselines(repository.root());
  const Observed observed = observe(
      options.timings ? repository.sampler().sample_for_storing(plan.benchmarks) : plan.benchmarks,
      evidence.sides, observations_fail, repository.progress());
  evidence.benchmarks = observed.pairs;
  evidence.sides.head.baselines = accept(evidence, acceptance);
  throw_if_interrupted();

  Accepted accepted{.report = judge_acceptance(evidence)};
  accepted.files = write_baselines(repository.root(), evidence.sides.head.baselines, old);
  for (const Strings& notes : {checkouts.notes, built.notes, plan.notes, observed.notes})
    append(accepted.report.notes, notes);
  const std::optional<std::string>& base = revisions.base.commit;
  if (acceptance.reference && base &&
      commits.merge_base(*acceptance.reference, *base) != acceptance.reference) {
    accepted.report.notes.push_back(
        fmt::format("the reference is not in the base's history; if a squash or a rebase leaves it "
                    "behind, clones "
                    "will lack it. A commit of the default branch is safer, such as {:.12}",
                    *base));
  }
  return accepted;
}

}  // namespace flopgate
