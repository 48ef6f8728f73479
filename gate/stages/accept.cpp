// The stages of `accept`, in their order.
#include "judge/accept.hpp"
#include "evidence/pairing.hpp"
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
  Strings names;
  Strings gone;
  Strings counters;
  for (const BenchmarkPair& pair : plan.benchmarks) {
    (pair.head ? names : gone).push_back(pair.id().name);
    if (pair.head && pair.base) names.push_back(pair.base->id.name);
    for (const auto& counter : pair.policy.counters) counters.push_back(printable(counter.first));
  }
  require_matches("--drop", options.drops, gone);
  if (options.reference_for) require_matches("--for", {*options.reference_for}, names);
  if (!options.slower) return;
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

// A filter on an old name must not hide the new one.
BenchmarkPairs new_and_unselected(const BuiltRevisions& built, const Selection& selection) {
  BenchmarkPairs pairs = pair_up(built.base.benchmarks, built.head.benchmarks, built.sides);
  std::erase_if(pairs, [&](const BenchmarkPair& pair) {
    return pair.base || selection.has_name(pair.id().name);
  });
  return pairs;
}

// Drift leaves out what a permission really gave, not all that it allows.
BenchmarkPairs time_slower(const Allowance& slower, const Plan& plan, const Sides& sides,
                           Repository& repository) {
  if (!slower.counter.empty() || slower.by == 0) return {};
  BenchmarkPairs pairs;
  for (const BenchmarkPair& pair : plan.benchmarks) {
    if (!pair.both_ran() || !pair.is_matched_by(slower.match)) continue;
    pairs.push_back(pair);
    pairs.back().policy.counters.clear();
  }
  return repository.sampler().sample(std::move(pairs), without_permissions(sides));
}

Strings notes_on_reference(const Acceptance& acceptance, const AcceptOptions& options,
                           const Git& git, const std::optional<std::string>& base) {
  if (!acceptance.reference) return {};
  Strings notes;
  if (!options.reference_for && !options.scope.options().empty()) {
    notes.emplace_back("the reference is that of every benchmark; to move it for some, use --for");
  }
  if (!base) return notes;
  Strings lasting = {*base};
  if (const std::optional<DefaultBranch> branch = find_default_branch(git)) {
    append(lasting, branch->remote_refs);
    lasting.push_back("refs/heads/" + branch->name);
  }
  if (latest_merge_base(Commits(git.folder), *acceptance.reference, lasting) !=
      acceptance.reference) {
    notes.push_back(fmt::format(
        "the reference is not in the base's history; if a squash or a rebase leaves it behind, "
        "clones will lack it. A commit of the default branch is safer, such as {:.12}",
        *base));
  }
  return notes;
}

// A line such as `models/` in a .gitignore covers the folder of that name in baselines/ too.
void keep_from_being_ignored(const fs::path& root, Accepted& accepted) {
  const auto ignored = [&] {
    Strings files = split(Git{root}.output({"ls-files", "-z", "--others", "--ignored",
                                            "--exclude-standard", "--", "baselines"}),
                          '\0');
    std::erase_if(files, std::not_fn(is_baseline_file));
    return files;
  };
  const std::string own = "baselines/.gitignore";
  if (ignored().empty()) return;
  if (!fs::exists(root / own)) {
    write_file(root / own, "# Whatever else is ignored, baselines are not.\n!*/\n!*.toml\n");
    accepted.files.push_back(own);
  }
  if (const Strings still = ignored(); !still.empty()) {
    accepted.report.notes.push_back(fmt::format(
        "git ignores {}, so no check sees it; run: git add --force baselines", still.front()));
  }
}

}  // namespace

Accepted run_accept(const AcceptOptions& options) {
  const Supervision supervision;
  const fs::path root = find_repository(fs::current_path());
  Strings written = write_baselines(root, resolved_conflicts(baseline_texts(root)));
  Repository repository({});
  const Commits commits(repository.root());
  Acceptance acceptance{.slower = options.slower,
                        .reason = options.reason,
                        .reference_for = options.reference_for,
                        .drops = options.drops};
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
  evidence.models = run_claims(plan.models, checkouts, built, repository.progress());
  // From the user's tree, as the checkout lacks whatever git ignores.
  const BaselineTexts texts = baseline_texts(root);
  evidence.sides.head.baselines = parse_baselines(texts, nullptr);
  acceptance.unselected = new_and_unselected(built, options.scope);
  if (options.slower)
    acceptance.timed = time_slower(*options.slower, plan, built.sides, repository);
  const Observed observed = observe(
      options.timings ? repository.sampler().sample_for_storing(plan.benchmarks) : plan.benchmarks,
      evidence.sides, observations_fail, repository.progress());
  evidence.benchmarks = observed.pairs;
  evidence.sides.head.baselines = accept(evidence, acceptance);
  throw_if_interrupted();

  Accepted accepted{.report = judge_acceptance(evidence)};
  accepted.files = write_baselines(root, changed_files(evidence.sides.head.baselines, texts));
  std::erase_if(written, [&](auto& file) { return std::ranges::count(accepted.files, file) > 0; });
  append(accepted.files, written);
  keep_from_being_ignored(root, accepted);
  for (const Strings& notes : {checkouts.notes, built.notes, plan.notes, observed.notes})
    append(accepted.report.notes, notes);
  append(accepted.report.notes,
         notes_on_reference(acceptance, options, {root}, revisions.base.commit));
  return accepted;
}

}  // namespace flopgate
