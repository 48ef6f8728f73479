// What a config's rules, taken in order, come to for one benchmark.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "config/config.hpp"

namespace flopgate {

/// What rules match on. The two names differ only where a benchmark is identified by its label.
struct RuleTarget {
  std::string suite;
  std::string name;
  std::string listed_name = name;
};

/// How strictly a benchmark is judged. The base commit sets it.
struct Policy {
  bool selected = true;
  Strings allow_errors;
  double tolerance = 0;
  double floor_nanoseconds = 0;
  double claim_tolerance = 0;
  bool advisory = false;
  Method method = Method::kAuto;
  std::optional<bool> gpu;  ///< In place of what watching it shows.
  std::optional<double> warm_up_seconds;
  bool vary_layout = true;
  ExecutedRule executed;
  std::optional<double> instruction_tolerance;
  std::map<Metric, double> memory_tolerance;  ///< For each metric that is gated.
  std::optional<double> drift_tolerance;
  std::map<std::string, CounterRule> counters;
};

/// What a benchmark is. Each commit has its own.
struct Description {
  std::optional<Formula> flops;
  std::string flops_rule;  ///< Names the formula's rule in a message.
  std::string model;
  ClaimSource claim;
  std::optional<Pattern> name_pattern;
  std::optional<Pattern> label_pattern;
  std::optional<std::string> former_name;
  bool identify_by_label = false;
};

bool applies_to(const Rule& rule, const RuleTarget& target);

/// Names a rule in a message, by its glob, file and line.
std::string describe(const Rule& rule);

Policy policy_for(const Config& config, const RuleTarget& target);

Description description_for(const Config& config, const RuleTarget& target);

/// A benchmark's policy as it holds between the reference and the head.
Policy drift_policy(Policy policy);

/// The same between base and head, for telling whether a change adds to the drift.
Policy share_policy(Policy policy);

}  // namespace flopgate
