#include "config/rules.hpp"

#include <fmt/format.h>

#include "text/glob.hpp"

namespace flopgate {

bool applies_to(const Rule& rule, const RuleTarget& target) {
  return glob_matches(rule.suite, target.suite) &&
         (glob_matches(rule.match, target.name) ||
          (target.listed_name != target.name && glob_matches(rule.match, target.listed_name)));
}

std::string describe(const Rule& rule) {
  return fmt::format("rule \"{}\" ({})", rule.match, rule.where);
}

Policy policy_for(const Config& config, const RuleTarget& target) {
  Policy policy{.tolerance = config.time.tolerance,
                .floor_nanoseconds = config.time.floor_nanoseconds,
                .drift_tolerance = config.drift.tolerance};
  if (const Suite* suite = config.find_suite(target.suite)) {
    policy.selected =
        (suite->include.empty() || any_glob_matches(suite->include, target.listed_name)) &&
        !any_glob_matches(suite->exclude, target.listed_name);
    policy.allow_errors = suite->allow_errors;
  }
  for (const Rule& rule : config.rules) {
    if (!applies_to(rule, target)) continue;
    policy.tolerance = rule.tolerance.value_or(policy.tolerance);
    policy.floor_nanoseconds = rule.floor_nanoseconds.value_or(policy.floor_nanoseconds);
    policy.claim_tolerance = rule.claim_tolerance.value_or(policy.claim_tolerance);
    policy.advisory = rule.advisory.value_or(policy.advisory);
    policy.method = rule.method.value_or(policy.method);
    if (rule.gpu) policy.gpu = rule.gpu;
    if (rule.warm_up_seconds) policy.warm_up_seconds = rule.warm_up_seconds;
    policy.vary_layout = rule.vary_layout.value_or(policy.vary_layout);
    policy.executed = rule.executed.value_or(policy.executed);
    if (rule.instruction_tolerance) policy.instruction_tolerance = rule.instruction_tolerance;
    policy.memory_tolerance = rule.memory_tolerance.value_or(policy.memory_tolerance);
    if (rule.drift_tolerance) policy.drift_tolerance = rule.drift_tolerance;
    for (const auto& [name, counter] : rule.counters) policy.counters[name] = counter;
  }
  return policy;
}

Description description_for(const Config& config, const RuleTarget& target) {
  Description description;
  for (const Rule& rule : config.rules) {
    if (!applies_to(rule, target)) continue;
    if (rule.flops) {
      description.flops = rule.flops;
      description.flops_rule = describe(rule);
      description.model = rule.model.value_or("");
    }
    if (rule.claim) description.claim = *rule.claim;
    if (rule.name_pattern) description.name_pattern = rule.name_pattern;
    if (rule.label_pattern) description.label_pattern = rule.label_pattern;
    if (rule.alias) description.former_name = glob_rewrite(rule.match, *rule.alias, target.name);
    description.identify_by_label = rule.identify_by_label.value_or(description.identify_by_label);
  }
  return description;
}

Policy drift_policy(Policy policy) {
  // Twice, so that one change within its own tolerance cannot use up the drift's.
  policy.tolerance = policy.drift_tolerance.value_or(2 * policy.tolerance);
  policy.counters.clear();
  return policy;
}

Policy share_policy(Policy policy) {
  policy.tolerance /= 5;  // a change that stays below that has added nothing
  policy.counters.clear();
  return policy;
}

}  // namespace flopgate
