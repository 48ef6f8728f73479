// flopgate.toml, as plain values. docs/configuration.md gives the meaning of each key.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "domain/metric.hpp"
#include "flops/formula/formula.hpp"
#include "flops/models/model_flops.hpp"
#include "text/pattern.hpp"
#include "text/shell.hpp"
#include "text/strings.hpp"
#include "text/toml_table.hpp"

namespace flopgate {

// The [[model]] entries of flopgate.toml.

/// The suite of every model's checks. They have no executable.
inline constexpr const char* kModelSuite = "models";

struct ModelEntry {
  std::string where;  ///< "flopgate.toml:12"
  std::string name;
  std::string config;  ///< The model's file, or a glob, relative to the checkout.
  Strings exclude;     ///< Globs on what that glob finds.
  Strings overrides;
  std::vector<Component> sizes;     ///< Those that are gated beside the FLOPs.
  std::vector<Workload> workloads;  ///< One for each length; never empty, and no length twice.
  std::optional<std::string> claim;
  double claim_tolerance = 0.001;  ///< With `advisory`, the policy here.
  bool advisory = false;
  double timeout_seconds = 120;  ///< For one run of the claim.

  /// Whether it stands for many models, each named "NAME/FILE".
  bool is_glob() const { return config.find_first_of("*?") != std::string::npos; }

  /// Whether the build makes its file.
  bool needs_build() const { return contains(config, "{build}") || contains(config, "{shared}"); }
};

/// The entries below the top table of flopgate.toml; throws Error with the file, line and key.
std::vector<ModelEntry> read_model_entries(const TomlTable& top);

/// {seq}, {batch}, {documents}, {config} and {stem}, for a claim on the model in `file`.
Placeholders claim_placeholders(const std::string& file, const Workload& workload);

/// In a claim's command, the script that calls a Python function.
inline constexpr const char* kPythonClaimPlaceholder = "{claim.py}";

// flopgate.toml, as plain values. docs/configuration.md gives the meaning of each key.

inline constexpr const char* kConfigFile = "flopgate.toml";

struct BuildConfig {
  Strings commands;
  std::map<std::string, std::string> env;
  double timeout_seconds = 3600;
};

/// The keys that every suite may have. Its harness checks for others.
inline const Strings kSuiteKeys = {"name",    "harness",     "executable", "exclude_executables",
                                   "args",    "env",         "timeout",    "include",
                                   "exclude", "allow_errors"};

struct Suite {
  std::string name;
  std::string harness;  ///< Empty for the default.
  std::string command;  ///< For a shell, in place of `executables`.
  Strings cases;        ///< The command runs once for each, with it as {case}.
  Strings executables;
  Strings exclude_executables;
  Strings args;
  std::map<std::string, std::string> env;
  double timeout_seconds = 120;
  Strings include;
  Strings exclude;
  Strings allow_errors;
  /// Its harness's keys that say what is measured, each as JSON: a change must be accepted.
  std::map<std::string, std::string> mapping;
  std::map<std::string, std::string> workload;  ///< Likewise those that say what runs.
  std::optional<TomlTable> table;               ///< For its harness's own keys.
};

struct TimeConfig {
  double tolerance = 0.05;
  double floor_nanoseconds = 0;
  double false_alarm_rate = 0.001;
  std::optional<double> budget_seconds;
};

/// Which changes a drift beyond its tolerance fails.
enum class DriftFailure { kWhenAdding, kAlways, kNever };

struct DriftConfig {
  std::optional<double> tolerance;  ///< Without it, twice each benchmark's own.
  DriftFailure fail = DriftFailure::kWhenAdding;
};

enum class Method { kAuto, kSharedCore, kAlternating };

struct CounterRule {
  Direction direction;
  std::optional<double> tolerance;
  double floor = 0;
};

/// Whether executed FLOPs are counted, and what they may be as a multiple of the formula's count.
struct ExecutedRule {
  struct Range {
    double low;
    double high;
  };

  bool counts = false;
  std::optional<Range> range;
};

/// The counter that holds a benchmark's own FLOP count.
struct ClaimSource {
  std::string counter = "flops";  ///< Empty if none does.
  bool is_rate = false;
  bool named_by_rule = false;
  std::string unit;  ///< Of a rate in a log, which is rounded: "TFLOP/s".
  double scale = 1;  ///< What that unit stands for.
};

/// What a rule leaves unset stays as earlier rules have it.
struct Rule {
  std::string where;  ///< "file:line"
  std::string match;
  std::string suite = "*";

  std::optional<double> tolerance;
  std::optional<double> floor_nanoseconds;
  std::optional<double> claim_tolerance;
  std::optional<bool> advisory;
  std::optional<Method> method;
  std::optional<bool> gpu;
  std::optional<double> warm_up_seconds;
  std::optional<bool> vary_layout;
  std::optional<ExecutedRule> executed;
  std::optional<double> instruction_tolerance;
  std::optional<std::map<Metric, double>> memory_tolerance;
  std::optional<double> drift_tolerance;
  std::map<std::string, CounterRule> counters;

  std::optional<Formula> flops;
  std::optional<std::string> model;  ///< Its total is the variable `model` of the formula.
  std::optional<ClaimSource> claim;
  std::optional<Pattern> name_pattern;
  std::optional<Pattern> label_pattern;
  std::optional<std::string> alias;
  std::optional<bool> identify_by_label;
};

struct Config {
  BuildConfig build;
  std::vector<Suite> suites;
  TimeConfig time;
  DriftConfig drift;
  std::vector<Rule> rules;
  std::vector<ModelEntry> models;
  std::string file;  ///< With `text`, what it was read from.
  std::string text;

  /// The one of that name, or null.
  const Suite* find_suite(const std::string& name) const;
  const ModelEntry* find_model(const std::string& name) const;
};

/// Reads the text of a flopgate.toml. Throws Error with `file`, the line and the key.
Config parse_config(std::string_view text, const std::string& file);

/// The words that the file uses.
std::string_view name_of(Direction direction);
std::string_view name_of(Method method);
std::string_view name_of(DriftFailure failure);

}  // namespace flopgate
