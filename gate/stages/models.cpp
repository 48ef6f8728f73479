// Reads each side's models, and runs their calculators.
#include "flops/models/model_file.hpp"
#include "stages/stages.hpp"

namespace flopgate {
namespace {

std::string model_text(const ModelEntry& entry, const fs::path& checkout) {
  return in_context(fmt::format("model {} ({})", entry.name, entry.where), [&] {
    if (!fs::exists(checkout / entry.config)) {
      throw Error("the checkout has no {}; see that git does not ignore it", entry.config);
    }
    std::string text = read_file(checkout / entry.config, kLargestModelText);
    parse_model(text, entry.config);
    return text;
  });
}

ModelSide with_claim(ModelSide side, const Workspace& workspace) {
  Placeholders values = claim_placeholders(side.entry, side.workload);
  values.insert(workspace.placeholders().begin(), workspace.placeholders().end());
  const Finished finished =
      run({.arguments = {"sh", "-ec", expand_in_shell(*side.entry.claim, values)},
           .folder = workspace.checkout(),
           .environment = workspace.environment({}),
           .time_limit = side.entry.timeout_seconds});
  if (const auto fault = finished.ok() ? std::nullopt : machine_fault_in(finished, finished.err)) {
    throw MachineFault("this machine cannot run the claim of {}: {}", side.entry.name, *fault);
  }
  try {
    if (finished.timed_out)
      throw Error("it {}; if it needs longer, raise its model's timeout", finished.failure);
    if (!finished.ok()) throw Error("it {}", finished.failure);
    side.claim = parse_claim(finished.out);
  } catch (const Error& error) {
    const std::string said =
        last_lines(finished.ok() || trim(finished.err).empty() ? finished.out : finished.err, 5);
    side.claim_error = fmt::format("claim = {}: {}{}{}", toml_string(printable(*side.entry.claim)),
                                   error.what(), said.empty() ? "" : "\n", said);
  }
  return side;
}

}  // namespace

std::vector<ModelPair> read_models(const Checkouts& checkouts) {
  const Sides& sides = checkouts.sides;
  std::map<ModelCase, ModelPair> cases;
  const auto add = [&](std::optional<ModelSide> ModelPair::*side, const Config& config,
                       const ModelEntry& entry, const std::optional<std::string>& text) {
    for (const Workload& workload : entry.workloads) {
      const ModelCase id{entry.name, workload.seq.digits()};
      cases[id].*side = completed({text}, id, config);
    }
  };
  for (const ModelEntry& entry : sides.head.config.models) {
    add(&ModelPair::head, sides.head.config, entry, model_text(entry, checkouts.head.checkout()));
  }
  for (const ModelEntry& entry : sides.base.config.models) {
    try {
      add(&ModelPair::base, sides.base.config, entry, model_text(entry, checkouts.base.checkout()));
    } catch (const Error&) {
      // The stored baselines alone judge, so that a broken base can be fixed.
      add(&ModelPair::base, sides.base.config, entry, std::nullopt);
    }
  }
  for (const Side* side : {&sides.base, &sides.head}) {
    if (!side->baselines.models) continue;
    for (const auto& [id, counts] : *side->baselines.models) cases.try_emplace(id);
  }
  std::vector<ModelPair> pairs;
  for (auto& [id, pair] : cases) pairs.emplace_back(std::move(pair)).id = id;
  return pairs;
}

std::vector<ModelPair> run_claims(std::vector<ModelPair> models, const Checkouts& checkouts,
                                  Progress& progress) {
  for (auto& [id, base, head] : models) {
    const bool head_claims = head && head->entry.claim;
    if (head_claims) {
      progress.update("running the claim of " + id.name());
      head = with_claim(*head, checkouts.head);
      if (head->claim.empty()) continue;
    }
    // The base's shows which components the head no longer claims, and which were wrong already.
    if (!base || !base->entry.claim || !checkouts.revisions.base.exists()) continue;
    for (int tries = 0; tries < 2 && base->claim.empty(); ++tries)
      base = with_claim(*base, checkouts.base);
    // Dropping a claim that is broken drops a check all the same.
    if (!head_claims && base->claim.empty()) base->claim = {{Component::kTotal, "0"}};
  }
  return models;
}

}  // namespace flopgate
