#include "measure/claims.hpp"

#include "system/process.hpp"
#include "text/printable.hpp"

namespace flopgate {
namespace {

void run_claim(ModelSide& side, const Workspace& workspace) {
  Placeholders values = claim_placeholders(side.entry, side.workload);
  values.insert(workspace.placeholders().begin(), workspace.placeholders().end());
  const Finished finished =
      run({.arguments = {"sh", "-ec", expand_in_shell(*side.entry.claim, values)},
           .folder = workspace.checkout(),
           .environment = workspace.environment({}),
           .time_limit = side.entry.timeout_seconds});
  try {
    if (const auto fault =
            finished.ok() ? std::nullopt : machine_fault_in(finished, finished.err)) {
      throw MachineFault("this machine cannot run the claim of {}: {}", side.entry.name, *fault);
    }
    if (finished.timed_out)
      throw Error("it {}; if it needs longer, raise its model's timeout", finished.failure);
    if (!finished.ok()) throw Error("it {}", finished.failure);
    side.claim = parse_claim(finished.out);
  } catch (const Error& error) {
    const std::string said = last_lines(
        trim(finished.ok() || trim(finished.err).empty() ? finished.out : finished.err), 5);
    side.claim_error = fmt::format("claim = {}: {}{}{}", toml_string(printable(*side.entry.claim)),
                                   error.what(), said.empty() ? "" : "\n", said);
  }
}

}  // namespace

void run_claims(std::vector<ModelSubject>& subjects, const Workspace& base, const Workspace& head,
                Progress& progress) {
  for (ModelSubject& subject : subjects) {
    const bool head_claims = subject.head && subject.head->entry.claim;
    if (head_claims) {
      progress.update("running the claim of " + subject.id.name());
      run_claim(*subject.head, head);
      if (subject.head->claim.empty()) continue;
    }
    if (!subject.base || !subject.base->entry.claim) continue;
    run_claim(*subject.base, base);
    if (subject.base->claim.empty()) run_claim(*subject.base, base);
    // Dropping a claim that is broken drops a check all the same.
    if (!head_claims && subject.base->claim.empty())
      subject.base->claim = {{Component::kTotal, "0"}};
  }
}

}  // namespace flopgate
