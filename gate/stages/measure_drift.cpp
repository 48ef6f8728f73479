#include <algorithm>

#include "evidence/pairing.hpp"
#include "judge/judge.hpp"
#include "stages/stages.hpp"
#include "text/glob.hpp"
#include "workspace/build.hpp"

namespace flopgate {
namespace {

// A reference that does not build or run fails nobody.
std::vector<Benchmark> list_reference(const Workspace& workspace, const BuiltRevisions& built,
                                      const Selection& selection, Progress& progress,
                                      MeasuredDrift& drift) {
  Config config = built.sides.head.config;
  try {
    if (const fs::path file = workspace.checkout() / kConfigFile; fs::exists(file)) {
      config = read_config(file, fmt::format("the reference's {}", kConfigFile));
    }
    build(workspace, config, BuildMode::kRetrying, progress);
  } catch (const Error& error) {
    drift.notes.push_back(fmt::format("drift is not measured: {}", error.what()));
    drift.evidence.failures.push_back({"*", "*", "the reference does not build"});
    return {};
  }
  Listing listing = list_beside(built.head, workspace, config, selection);
  for (const Suite& suite : config.suites) {
    const Suite* now = built.sides.head.config.find_suite(suite.name);
    if (now == nullptr || now->mapping == suite.mapping) continue;
    std::erase_if(listing.benchmarks, [&](const auto& one) { return one.id.suite == suite.name; });
    drift.evidence.failures.push_back(
        {glob_escape(suite.name), "*",
         "the reference has another mapping; move it with flopgate accept --reference"});
  }
  append(listing.failures, listing.without_device);
  for (const auto& [suite, executable, message, program] : listing.failures) {
    drift.notes.push_back("the reference does not run: " + message);
    drift.evidence.failures.push_back(
        {glob_escape(suite), executable, "the reference does not run " + executable});
  }
  append(drift.notes, require_own_executables(built.head, listing, "reference", workspace));
  return std::move(listing.benchmarks);
}

// Cases that share a name with a wanted one take part, so that they keep their numbers.
BenchmarkPairs pair_with_reference(std::vector<Benchmark> reference, const BenchmarkPairs& sampled,
                                   const std::set<BenchmarkId>& wanted, const Sides& sides,
                                   const Sampler& sampler) {
  std::vector<Benchmark> head;
  for (const BenchmarkPair& pair : sampled) {
    if (pair.head) head.push_back(*pair.head);
  }
  const bool has_labels = std::ranges::any_of(
      head, [&](const Benchmark& b) { return is_identified_by_label(b, sides); });
  std::set<std::string> names;
  for (const BenchmarkId& id : wanted) names.insert(id.name);
  BenchmarkPairs totals = pair_up(std::move(reference), std::move(head), sides);
  std::erase_if(totals, [&](const BenchmarkPair& total) {
    if (total.head) {
      return !names.contains(total.id().name) && !is_identified_by_label(*total.head, sides);
    }
    return !(has_labels && total.policy.selected && is_identified_by_label(*total.base, sides));
  });
  return pair_by_label(sampler.smoke_test(std::move(totals)), sides);
}

using Changed = std::map<BenchmarkId, const BenchmarkPair*>;

// Pairs with one reference the benchmarks whose drift is measured from it.
void add_totals(const std::string& commit, const Workspace& workspace, const Changed& changes,
                Repository& repository, const BuiltRevisions& built, const BenchmarkPairs& sampled,
                const Selection& selection, MeasuredDrift& drift) {
  std::set<BenchmarkId> own;
  for (const auto& [id, change] : changes) {
    if (reference_for(*change, references_of(built.sides)) == commit) own.insert(id);
  }
  if (own.empty()) return;
  MeasuredDrift listed;
  std::vector<Benchmark> reference =
      list_reference(workspace, built, selection, repository.progress(), listed);
  std::map<std::string, std::string> damage;
  const Baselines then = read_baselines(workspace.checkout(), &damage);
  for (BenchmarkPair& total :
       pair_with_reference(std::move(reference), sampled, own, without_permissions(built.sides),
                           repository.sampler())) {
    if (!total.head || !own.contains(total.id())) continue;
    const BenchmarkPair& change = *changes.at(total.id());
    total.policy = drift_policy(change.policy);
    const BaseFailure* failure = failure_of(total.id(), listed.evidence.failures);
    if (total.base ? is_skipped(total.base->result, total.policy) : failure == nullptr) continue;
    DriftPast& past = drift.evidence.past[total.id()] =
        accepted_since(then, change, total, built.sides);
    past.reference = commit;
    if (total.base) total.base->result.time_scale *= past.accepted;
    drift.evidence.totals.push_back(std::move(total));
  }
  append(drift.notes, listed.notes);
  append(drift.evidence.failures, listed.evidence.failures);
}

}  // namespace

MeasuredDrift measure_drift(Repository& repository, const Checkouts& checkouts,
                            const BuiltRevisions& built, const BenchmarkPairs& sampled,
                            const Selection& selection) {
  // What the head runs, but for what this change adds.
  Changed changes;
  for (const BenchmarkPair& pair : sampled) {
    if (pair.head_ran() && (pair.base || built.sides.failure_of(pair.id()) != nullptr))
      changes[pair.id()] = &pair;
  }
  if (checkouts.references.empty() || changes.empty()) return {};

  repository.progress().stage("measuring drift");
  const Sampler sampler = repository.sampler();
  const Sides sides = without_permissions(built.sides);
  // Half of what base against head has for the total, and half for the change's share.
  const double rate = false_alarm_rate(built.sides, selection, true) / 2;
  MeasuredDrift drift;
  for (const auto& [commit, workspace] : checkouts.references) {
    add_totals(commit, workspace, changes, repository, built, sampled, selection, drift);
  }
  BenchmarkPairs& totals = drift.evidence.totals;
  BenchmarkPairs& shares = drift.evidence.shares;
  if (totals.size() < changes.size()) {
    drift.notes.push_back(kForInformation +
                          fmt::format("no drift is known of {} that the reference lacks or skips",
                                      counted(changes.size() - totals.size(), "benchmark")));
  }
  totals = sampler.sample(with_risk(std::move(totals), rate), sides);

  for (const BenchmarkPair& total : totals) {
    const BenchmarkPair& change = *changes.at(total.id());
    if (needs_share(change, total, built.sides))
      shares.push_back({change.base, change.head, share_policy(change.policy)});
  }
  if (!shares.empty()) repository.progress().stage("finding this change's share of the drift");
  shares = sampler.sample(with_risk(std::move(shares), rate), sides);
  return drift;
}

}  // namespace flopgate
