#include <algorithm>
#include <cmath>

#include "judge/checks.hpp"

namespace flopgate {
namespace {

ModelCounts recorded_in(const Baselines& baselines, const ModelCase& id) {
  return baselines.models && baselines.models->contains(id) ? baselines.models->at(id)
                                                            : ModelCounts{};
}

std::optional<Count> flops_in(const ModelCounts& counts, Component component) {
  if (!counts.flops.contains(component)) return std::nullopt;
  return counts.flops.at(component);
}

class ModelJudge {
 public:
  ModelJudge(const ModelPair& pair, const Sides& sides)
      : pair_(pair),
        sides_(sides),
        base_(pair.base ? counts_of(*pair.base) : ModelCounts{}),
        head_(pair.head ? counts_of(*pair.head) : ModelCounts{}),
        stored_by_base_(recorded_in(sides.base.baselines, pair.id)),
        stored_by_head_(recorded_in(sides.head.baselines, pair.id)) {}

  void add_checks(std::vector<Check>& checks) const {
    for (const Component component : kComponents) checks.push_back(judge_flops(component));
    for (const Component size : kSizes) {
      const auto has_it = [&](const ModelCounts* counts) { return counts->flops.contains(size); };
      if (std::ranges::any_of(std::array{&base_, &head_, &stored_by_base_, &stored_by_head_},
                              has_it)) {
        checks.push_back(judge_flops(size));
      }
    }
    if (pair_.head && !pair_.head->claim_error.empty()) {
      checks.push_back({.id = {kModelSuite, "", pair_.id.name()},
                        .metric = Metric::kClaimedFlops,
                        .detail = pair_.head->claim_error});
      return;
    }
    if (pair_.head) {
      const ModelSide& head = *pair_.head;
      for (const ClaimFinding& finding :
           judge_claim(head.claim, *head.model, head.workload, claim_tolerance())) {
        checks.push_back(judge_finding(finding));
      }
    }
    for (const Component component : all_components()) {
      const bool by_base = stored_by_base_.claimed.contains(component);
      const bool by_head = stored_by_head_.claimed.contains(component);
      if (head_.claimed.contains(component) ||
          !(by_base || by_head || base_.claimed.contains(component)))
        continue;
      Check& check = checks.emplace_back(check_for(component, Metric::kClaimedFlops));
      judge_removal(check, by_base, by_head, "it is no longer claimed");
    }
  }

 private:
  Check check_for(Component component, Metric metric) const {
    Check check{.id = {kModelSuite, "", pair_.id.name(component)}, .metric = metric};
    // A model that the base does not have follows the head's policy.
    const bool is_new = sides_.base.config.find_model(pair_.id.model) == nullptr;
    const Config& config = (is_new ? sides_.head : sides_.base).config;
    const ModelEntry* entry = config.find_model(pair_.id.model);
    check.advisory = (entry != nullptr && entry->advisory) ||
                     policy_for(config, {kModelSuite, check.id.name, pair_.id.name()}).advisory;
    return check;
  }

  // A claim that the base does not have follows the head's policy.
  double claim_tolerance() const {
    const ModelEntry* base = sides_.base.config.find_model(pair_.id.model);
    return (base != nullptr && base->claim ? *base : pair_.head->entry).claim_tolerance;
  }

  void judge_removal(Check& check, bool recorded_by_base, bool recorded_by_head,
                     const char* what) const {
    // Deleting the baselines accepts nothing.
    const bool was_struck_out = recorded_by_base && sides_.head.baselines.models;
    const bool accepted =
        !recorded_by_head &&
        (was_struck_out ||
         adds_removal(check.id, check.metric, sides_.base.baselines, sides_.head.baselines));
    check.status = accepted ? Status::kAccepted : Status::kRemoved;
    check.advisory = false;
    check.detail = what;
  }

  Check judge_flops(Component component) const {
    Check check = check_for(component, is_size(component) ? Metric::kModelSize : Metric::kFlops);
    const std::optional<Count> stored = flops_in(stored_by_head_, component);
    const std::optional<Count> stored_before = flops_in(stored_by_base_, component);
    const std::optional<Count> before = stored_before ? stored_before : flops_in(base_, component);
    if (!head_.flops.contains(component)) {
      if (before) check.base = *before;
      judge_removal(check, stored_before.has_value(), stored.has_value(),
                    pair_.head ? "it is no longer gated"
                               : "the head no longer has this model at this length");
      return check;
    }
    check.tolerance = 0;
    compare_with_baselines(check, {.counts = {{check.metric, head_.flops.at(component)}}}, stored,
                           before, !pair_.base || (pair_.base->model && is_size(component)));
    // Or the change that fixes the file could alter the model unseen.
    if (check.status == Status::kAdded && !stored && pair_.base && pair_.base->is_damaged) {
      check.status = Status::kChanged;
      check.detail = "the base's model cannot be read, and no count is stored";
    }
    return check;
  }

  Check judge_finding(const ClaimFinding& finding) const {
    Check check = check_for(finding.component, Metric::kClaimedFlops);
    check.base = finding.analytical;
    if (finding.claimed) check.head = *finding.claimed;
    if (std::isfinite(finding.ratio)) check.ratio = finding.ratio;
    check.tolerance = claim_tolerance();
    check.status = finding.holds ? Status::kSame : Status::kChanged;
    if (finding.holds) return check;
    check.expected = finding.analytical;
    check.detail =
        finding.claimed ? "the claim differs from the model's count" : "the claim is negative";
    if (!finding.mistake.empty()) check.add_detail(finding.mistake);
    if (finding.claimed && was_equally_wrong(finding)) warn_of_old_fault(check);
    return check;
  }

  bool was_equally_wrong(const ClaimFinding& now) const {
    if (!pair_.base || !pair_.base->model) return false;
    const ModelSide& base = *pair_.base;
    return std::ranges::any_of(
        judge_claim(base.claim, *base.model, base.workload, claim_tolerance()),
        [&](const ClaimFinding& before) {
          return before.component == now.component && !before.holds && before.claimed &&
                 is_equally_wrong(*before.claimed, before.analytical, *now.claimed, now.analytical,
                                  0);
        });
  }

  const ModelPair& pair_;
  const Sides& sides_;
  ModelCounts base_;
  ModelCounts head_;
  ModelCounts stored_by_base_;
  ModelCounts stored_by_head_;
};

}  // namespace

ModelCounts counts_of(const ModelSide& side) {
  ModelCounts counts;
  if (side.model) {
    const ModelFlops flops = count_flops(*side.model, side.workload);
    for (const Component component : kComponents) counts.flops[component] = flops.of(component);
    for (const Component size : side.entry.sizes) counts.flops[size] = flops.of(size);
  }
  for (const auto& [component, figure] : side.claim) counts.claimed.insert(component);
  return counts;
}

std::vector<Check> judge_models(const std::vector<ModelPair>& pairs, const Sides& sides) {
  std::vector<Check> checks;
  for (const ModelPair& pair : pairs) ModelJudge(pair, sides).add_checks(checks);
  return checks;
}

}  // namespace flopgate
