#include "config/config.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "text/glob.hpp"
#include "text/quantity.hpp"
#include "text/strings.hpp"
#include "text/toml_table.hpp"

namespace flopgate {
namespace {

// In the order of their enumerations.
constexpr std::array<std::string_view, 3> kDirections = {"lower", "higher", "either"};
constexpr std::array<std::string_view, 3> kMethods = {"auto", "shared-core", "alternating"};
constexpr std::array<std::string_view, 3> kDriftFailures = {"when-adding", "always", "never"};
constexpr std::array<std::string_view, 2> kIdentities = {"name", "label"};

template <typename Choice, std::size_t N>
std::optional<Choice> read_choice(const TomlTable& table, std::string_view key,
                                  const std::array<std::string_view, N>& words) {
  return table.parsed(key, [&](const std::string& text) {
    const auto found = std::ranges::find(words, lower_case(trim(text)));
    if (found == words.end()) {
      throw Error("\"{}\" is none of {}", text, join(Strings(words.begin(), words.end()), ", "));
    }
    return static_cast<Choice>(found - words.begin());
  });
}

double parse_false_alarm_rate(const std::string& text) {
  const double rate = parse_percent(text);
  if (rate < 1e-9 || rate > 0.1) throw Error("it must lie between 0.0000001% and 10%");
  return rate;
}

std::map<std::string, std::string> read_env(const TomlTable& parent) {
  std::map<std::string, std::string> env;
  if (const auto table = parent.table("env")) {
    for (const std::string& name : table->keys()) env[name] = *table->text_or_number(name);
  }
  return env;
}

BuildConfig read_build(const TomlTable& table) {
  table.allow_only({"commands", "env", "timeout"});
  BuildConfig build{.commands = table.texts("commands"), .env = read_env(table)};
  build.timeout_seconds = table.parsed("timeout", parse_time_limit).value_or(build.timeout_seconds);
  return build;
}

Suite read_suite(const TomlTable& table) {
  Suite suite{.name = printable(trim(table.required(&TomlTable::text, "name"))),
              .harness = lower_case(trim(table.text("harness").value_or(""))),
              .command = std::string(trim(table.text("command").value_or(""))),
              .cases = table.texts_or_numbers("cases"),
              .executables = table.texts("executable"),
              .exclude_executables = table.texts("exclude_executables"),
              .args = table.texts("args"),
              .env = read_env(table),
              .include = table.texts("include"),
              .exclude = table.texts("exclude"),
              .allow_errors = table.texts("allow_errors")};
  if (suite.name.empty()) table.fail("name", "it is empty");
  suite.table = table;
  static const Strings workload_keys = {"command", "cases", "function", "parameters"};
  for (const std::string& key : table.keys()) {
    if (std::ranges::count(kSuiteKeys, key) > 0) continue;
    (std::ranges::count(workload_keys, key) > 0 ? suite.workload : suite.mapping)[key] =
        table.json(key);
  }
  suite.timeout_seconds = table.parsed("timeout", parse_time_limit).value_or(suite.timeout_seconds);
  return suite;
}

TimeConfig read_time(const TomlTable& table) {
  table.allow_only({"tolerance", "floor", "false_alarm_rate", "budget"});
  const TimeConfig defaults;
  return {.tolerance = table.parsed("tolerance", parse_percent).value_or(defaults.tolerance),
          .floor_nanoseconds = table.parsed("floor", parse_nanoseconds).value_or(0),
          .false_alarm_rate = table.parsed("false_alarm_rate", parse_false_alarm_rate)
                                  .value_or(defaults.false_alarm_rate),
          .budget_seconds = table.parsed("budget", parse_time_limit)};
}

DriftConfig read_drift(const TomlTable& table) {
  if (table.has("reference")) {
    table.fail("reference", "it is kept in baselines/; run: flopgate accept --reference REV");
  }
  table.allow_only({"tolerance", "fail"});
  return {table.parsed("tolerance", parse_percent),
          read_choice<DriftFailure>(table, "fail", kDriftFailures).value_or(DriftConfig().fail)};
}

CounterRule read_counter(const TomlTable& table) {
  table.allow_only({"direction", "tolerance", "floor"});
  const auto direction = read_choice<Direction>(table, "direction", kDirections);
  if (!direction) table.fail("direction", "say which way is good: lower, higher or either");
  const double floor = table.number("floor").value_or(0);
  if (!(floor >= 0)) table.fail("floor", "it must be zero or more");
  return {*direction, table.parsed("tolerance", parse_percent), floor};
}

std::optional<ClaimSource> read_claim(const TomlTable& table) {
  if (const auto rate = table.text("flops_rate")) {
    if (table.has("flops_counter")) table.fail("flops_rate", "give it or flops_counter, not both");
    static const Pattern logged(
        R"((?i)^\s*\{(?<field>.+)\}\s*(?<unit>(?<prefix>[kmgtp]?)flop(s|s?/s))\s*$)");
    auto parts = logged.find(*rate);
    if (parts.empty()) return ClaimSource{*rate, true, true};
    const std::size_t thousands = std::string_view(" kmgtp").find(lower_case(parts["prefix"]));
    return ClaimSource{parts["field"], true, true, parts["unit"], std::pow(1e3, thousands)};
  }
  if (table.is_false("flops_counter")) return ClaimSource{""};
  if (const auto counter = table.text("flops_counter")) return ClaimSource{*counter, false, true};
  return std::nullopt;
}

std::optional<ExecutedRule> read_executed(const TomlTable& table) {
  if (!table.has("executed")) return std::nullopt;
  if (table.is_flag("executed")) return ExecutedRule{*table.flag("executed")};
  const std::vector<double> ends = table.numbers("executed").value_or(std::vector<double>());
  if (ends.size() != 2 || !(0 <= ends[0] && ends[0] <= ends[1])) {
    table.fail("executed",
               "expected the least and the most times the formula's count, such as [1.0, 1.1]; or "
               "true or false");
  }
  return ExecutedRule{true, {{ends[0], ends[1]}}};
}

std::optional<std::map<Metric, double>> read_memory_tolerance(const TomlTable& table) {
  constexpr const char* kKey = "memory_tolerance";
  if (!table.has(kKey)) return std::nullopt;
  std::map<Metric, double> tolerances;
  if (table.is_false(kKey)) return tolerances;
  const std::optional<TomlTable> each = table.is_table(kKey) ? table.table(kKey) : std::nullopt;
  if (each) each->allow_only({"peak_memory", "allocations", "allocated_bytes"});
  for (const Metric metric : kMemoryMetrics) {
    const std::optional<double> tolerance =
        each ? each->parsed(name_of(metric), parse_percent) : table.parsed(kKey, parse_percent);
    if (tolerance) tolerances[metric] = *tolerance;
  }
  return tolerances;
}

Rule read_rule(const TomlTable& table) {
  table.allow_only({"match",
                    "suite",
                    "tolerance",
                    "floor",
                    "advisory",
                    "method",
                    "gpu",
                    "warm_up",
                    "vary_layout",
                    "counters",
                    "flops",
                    "flops_counter",
                    "flops_rate",
                    "claim_tolerance",
                    "name_pattern",
                    "label_pattern",
                    "alias",
                    "identity",
                    "executed",
                    "instruction_tolerance",
                    "drift_tolerance",
                    "model",
                    "memory_tolerance"});
  const auto captures = [](const std::string& text) { return Pattern(text); };
  Rule rule{.where = table.where("match"),
            .match = std::string(trim(table.required(&TomlTable::text, "match"))),
            .suite = std::string(trim(table.text("suite").value_or("*"))),
            .tolerance = table.parsed("tolerance", parse_percent),
            .floor_nanoseconds = table.parsed("floor", parse_nanoseconds),
            .claim_tolerance = table.parsed("claim_tolerance", parse_percent),
            .advisory = table.flag("advisory"),
            .method = read_choice<Method>(table, "method", kMethods),
            .gpu = table.flag("gpu"),
            .warm_up_seconds = table.parsed("warm_up", parse_seconds),
            .vary_layout = table.flag("vary_layout"),
            .executed = read_executed(table),
            .instruction_tolerance = table.parsed("instruction_tolerance", parse_percent),
            .memory_tolerance = read_memory_tolerance(table),
            .drift_tolerance = table.parsed("drift_tolerance", parse_percent),
            .flops = table.parsed("flops", [](const std::string& text) { return Formula(text); }),
            .model = table.text("model"),
            .claim = read_claim(table),
            .name_pattern = table.parsed("name_pattern", captures),
            .label_pattern = table.parsed("label_pattern", captures),
            .alias = table.text("alias"),
            .identify_by_label = read_choice<bool>(table, "identity", kIdentities)};
  if (rule.model && !rule.flops) rule.flops = Formula("model");
  if (const auto counters = table.table("counters")) {
    for (const std::string& name : counters->keys()) {
      rule.counters.emplace(name, read_counter(*counters->table(name)));
    }
  }
  return rule;
}

}  // namespace

const Suite* Config::find_suite(const std::string& name) const {
  const auto found = std::ranges::find(suites, name, &Suite::name);
  return found == suites.end() ? nullptr : &*found;
}

const ModelEntry* Config::find_model(const std::string& name) const {
  const auto found = std::ranges::find_if(models, [&](const ModelEntry& entry) {
    return entry.is_glob() ? name == entry.name || name.starts_with(entry.name + "/")
                           : name == entry.name;
  });
  return found == models.end() ? nullptr : &*found;
}

Config parse_config(std::string_view text, const std::string& file) {
  const TomlTable top = TomlTable::parse(text, file);
  top.allow_only({"build", "suite", "time", "drift", "rule", "model"});
  Config config{.models = read_model_entries(top), .file = file, .text = std::string(text)};
  if (const auto build = top.table("build")) config.build = read_build(*build);
  if (const auto time = top.table("time")) config.time = read_time(*time);
  if (const auto drift = top.table("drift")) config.drift = read_drift(*drift);

  Strings suite_names;
  for (const TomlTable& table : top.tables("suite")) {
    Suite suite = read_suite(table);
    if (config.find_suite(suite.name) != nullptr) table.fail("name", "two suites have this name");
    suite_names.push_back(suite.name);
    config.suites.push_back(std::move(suite));
  }
  if (!config.models.empty() && !suite_names.empty()) suite_names.emplace_back(kModelSuite);
  for (const TomlTable& table : top.tables("rule")) {
    const Rule& rule = config.rules.emplace_back(read_rule(table));
    const auto is_meant = [&](const std::string& name) { return glob_matches(rule.suite, name); };
    if (!suite_names.empty() && std::ranges::none_of(suite_names, is_meant)) {
      table.fail("suite", fmt::format("no suite is called '{}'; the nearest is '{}'", rule.suite,
                                      nearest(rule.suite, suite_names)));
    }
  }
  return config;
}

std::string_view name_of(Direction direction) {
  return kDirections.at(static_cast<std::size_t>(direction));
}

std::string_view name_of(DriftFailure failure) {
  return kDriftFailures.at(static_cast<std::size_t>(failure));
}

std::string_view name_of(Method method) {
  return kMethods.at(static_cast<std::size_t>(method));
}

}  // namespace flopgate
