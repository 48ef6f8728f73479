// The plan, and the stages of a check in their order.
#include <algorithm>

#include "judge/judge.hpp"
#include "os/machine.hpp"
#include "probes/probe.hpp"
#include "stages/stages.hpp"

namespace flopgate {
namespace {

// By which --filter selects a case: its own, and its components'.
Strings names_of(const ModelCase& id) {
  Strings names = {id.name()};
  for (const Component component : all_components()) names.push_back(id.name(component));
  return names;
}

// A warning for each model whose lengths are all too short to show a fault in its masks.
Strings short_length_notes(const std::vector<ModelPair>& models) {
  Strings notes;
  std::set<std::string> seen;
  for (const auto& [id, base, head] : models) {
    if (!head || !seen.insert(id.model).second) continue;
    for (const std::string& warning : short_length_warnings(*head->model, head->entry.workloads)) {
      notes.push_back(fmt::format("warning for {}: {}", id.model, warning));
    }
  }
  return notes;
}

// The evidence grows with each stage, so that it holds what was known if the next one throws.
void run_stages(const Scope& scope, Evidence& evidence) {
  Repository repository(scope.outputs);
  const Revisions revisions = repository.choose(scope.revisions);
  evidence.base = {revisions.base.description, revisions.base.commit.value_or("")};
  evidence.head = {revisions.head.description, revisions.head.commit.value_or("")};
  evidence.base_argument = revisions.base.argument;
  evidence.head_argument = revisions.head.argument;
  evidence.machine = machine_fingerprint();

  const Checkouts checkouts = check_out(repository, revisions, scope);
  evidence.sides = checkouts.sides;
  evidence.errors = checkouts.errors;
  evidence.notes = checkouts.notes;
  if (!checkouts.references.empty())
    evidence.reference = {"reference", *references_of(checkouts.sides).reference};

  const BuiltRevisions built = build_revisions(repository, checkouts, scope);
  const Plan plan = make_plan(checkouts, built, scope);
  append(evidence.notes, built.notes);
  append(evidence.notes, plan.notes);
  Sides& sides = evidence.sides = built.sides;
  if (evidence.against_stored && !plan.benchmarks.empty()) {
    if (sides.head.baselines.timings.empty() && sides.base.baselines.timings.empty()) {
      throw Error("--against stored: no timings are stored; run: flopgate accept --timings");
    }
    sides.stored_machine = evidence.machine;
  }

  evidence.models = run_claims(plan.models, checkouts, built, repository.progress());
  Observed observed = observe(repository.sampler().sample(plan.benchmarks, sides), sides,
                              observations_fail, repository.progress());
  evidence.benchmarks = std::move(observed.pairs);
  append(evidence.notes, observed.notes);
  evidence.is_complete = true;

  MeasuredDrift drift = measure_drift(repository, checkouts, built, evidence.benchmarks, scope);
  evidence.drift = std::move(drift.evidence);
  append(evidence.notes, drift.notes);

  Observed profiled =
      profile_slowdowns(evidence.benchmarks, sides, slowdown_of, repository.progress());
  evidence.benchmarks = std::move(profiled.pairs);
  append(evidence.notes, profiled.notes);
}

}  // namespace

Plan make_plan(const Checkouts& checkouts, const BuiltRevisions& built,
               const Selection& selection) {
  Plan plan;
  Strings model_names;
  for (const ModelPair& model : built.models) {
    if (!selection.has_suite(kModelSuite)) break;
    const Strings names = names_of(model.id);
    append(model_names, names);
    if (selection.has_unsharded_work() && std::ranges::any_of(names, [&](const std::string& name) {
          return selection.has_name(name);
        })) {
      plan.models.push_back(model);
    }
  }
  plan.notes = short_length_notes(plan.models);
  plan.benchmarks = with_risk(
      select(built.base.benchmarks, built.head.benchmarks, built.sides, selection, model_names),
      false_alarm_rate(built.sides, selection, !checkouts.references.empty()));
  return plan;
}

Evidence gather_evidence(const Scope& scope, bool against_stored) {
  const Supervision supervision;
  Evidence evidence{.selection = static_cast<const Selection&>(scope),
                    .against_stored = against_stored,
                    .is_complete = false};
  try {
    run_stages(scope, evidence);
  } catch (const std::exception& error) {
    evidence.errors.emplace_back(error.what());
  }
  throw_if_interrupted();
  return evidence;
}

}  // namespace flopgate
