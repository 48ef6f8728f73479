#include "config/changes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "text/quantity.hpp"

namespace flopgate {
namespace {

using Settings = std::map<std::string, std::string>;

Settings settings_of(const Rule& rule) {
  Settings settings;
  if (rule.tolerance) settings["tolerance"] = format_percent(*rule.tolerance);
  if (rule.floor_nanoseconds) settings["floor"] = format_nanoseconds(*rule.floor_nanoseconds);
  if (rule.claim_tolerance) settings["claim_tolerance"] = format_percent(*rule.claim_tolerance);
  for (const auto& [name, flag] : {std::pair{"advisory", rule.advisory},
                                   {"gpu", rule.gpu},
                                   {"vary_layout", rule.vary_layout}}) {
    if (flag) settings[name] = fmt::format("{}", *flag);
  }
  if (rule.method) settings["method"] = name_of(*rule.method);
  if (rule.warm_up_seconds) settings["warm_up"] = fmt::format("{:g} s", *rule.warm_up_seconds);
  if (rule.executed) {
    const auto& [counts, range] = *rule.executed;
    settings["executed"] =
        range ? fmt::format("[{}, {}]", range->low, range->high) : fmt::format("{}", counts);
  }
  if (rule.instruction_tolerance) {
    settings["instruction_tolerance"] = format_percent(*rule.instruction_tolerance);
  }
  for (const Metric metric : kMemoryMetrics) {
    if (!rule.memory_tolerance) break;
    const auto found = rule.memory_tolerance->find(metric);
    settings[fmt::format("memory_tolerance of {}", name_of(metric))] =
        found == rule.memory_tolerance->end() ? "false" : format_percent(found->second);
  }
  if (rule.drift_tolerance) settings["drift_tolerance"] = format_percent(*rule.drift_tolerance);
  for (const auto& [name, counter] : rule.counters) {
    std::string& text = settings["counter " + name] = name_of(counter.direction);
    if (counter.tolerance) text += ", tolerance " + format_percent(*counter.tolerance);
    if (counter.floor > 0) text += fmt::format(", floor {}", counter.floor);
  }
  return settings;
}

std::string title_of(const Rule& rule) {
  return fmt::format("rule {}{}", rule.match, rule.suite == "*" ? "" : " in " + rule.suite);
}

// Later rules win, so moving one changes policy too. Only rules that both configs have can move.
std::string order_of_rules(const Config& config, const Config& other) {
  const auto titles = [](const Config& of) {
    Strings found;
    for (const Rule& rule : of.rules) {
      if (!settings_of(rule).empty()) found.push_back(title_of(rule));
    }
    return found;
  };
  Strings order = titles(config);
  const Strings others = titles(other);
  std::erase_if(order, [&](const std::string& title) {
    return std::ranges::find(others, title) == others.end();
  });
  return join(order, ", ");
}

Settings settings_of(const Config& config, const Config& other) {
  const TimeConfig& time = config.time;
  Settings settings = {{"time: tolerance", format_percent(time.tolerance)},
                       {"time: floor", format_nanoseconds(time.floor_nanoseconds)},
                       {"time: false_alarm_rate", format_percent(time.false_alarm_rate)},
                       {"drift: fail", std::string(name_of(config.drift.fail))},
                       {"order of rules", order_of_rules(config, other)}};
  if (time.budget_seconds) settings["time: budget"] = fmt::format("{:g} s", *time.budget_seconds);
  if (config.drift.tolerance)
    settings["drift: tolerance"] = format_percent(*config.drift.tolerance);
  for (const Suite& suite : config.suites) {
    settings["suite " + suite.name + ": include"] = join(suite.include, ", ");
    settings["suite " + suite.name + ": exclude"] = join(suite.exclude, ", ");
    settings["suite " + suite.name + ": allow_errors"] = join(suite.allow_errors, ", ");
  }
  for (const ModelEntry& model : config.models) {
    if (model.advisory) settings["model " + model.name + ": advisory"] = "true";
    const ModelEntry* counterpart = other.find_model(model.name);
    if (!model.claim || counterpart == nullptr || !counterpart->claim) continue;
    settings["model " + model.name + ": claim_tolerance"] = format_percent(model.claim_tolerance);
  }
  for (const Rule& rule : config.rules) {
    for (const auto& [key, value] : settings_of(rule))
      settings[title_of(rule) + ": " + key] = value;
  }
  return settings;
}

void describe_env(const std::string& title, const Settings& env, Settings& settings) {
  for (const auto& [name, value] : env) {
    settings[fmt::format("{}: env.{}", title, name)] = toml_string(value);
  }
}

void describe_rule(const Rule& rule, Settings& settings) {
  const auto set = [&](const char* key, const std::string& value) {
    settings[fmt::format("{}: {}", title_of(rule), key)] = value;
  };
  if (rule.flops) set("flops", rule.flops->text());
  if (rule.model) set("model", *rule.model);
  if (rule.claim) {
    set(rule.claim->is_rate ? "flops_rate" : "flops_counter",
        rule.claim->counter.empty()
            ? "false"
            : std::string(trim(rule.claim->counter + " " + rule.claim->unit)));
  }
  if (rule.name_pattern) set("name_pattern", rule.name_pattern->text());
  if (rule.label_pattern) set("label_pattern", rule.label_pattern->text());
  if (rule.alias) set("alias", *rule.alias);
  if (rule.identify_by_label) set("identity", *rule.identify_by_label ? "label" : "name");
}

Settings descriptions_of(const Config& config) {
  Settings settings = {{"build: timeout", fmt::format("{:g} s", config.build.timeout_seconds)}};
  for (std::size_t i = 0; i < config.build.commands.size(); ++i) {
    settings[fmt::format("build: commands[{}]", i + 1)] = config.build.commands[i];
  }
  describe_env("build", config.build.env, settings);
  for (const Suite& suite : config.suites) {
    const std::string title = "suite " + suite.name;
    settings[title + ": harness"] = suite.harness;
    settings[title + ": executable"] = join(suite.executables, ", ");
    settings[title + ": exclude_executables"] = join(suite.exclude_executables, ", ");
    settings[title + ": args"] = trim(shell_arguments(suite.args));
    if (suite.timeout_seconds != Suite().timeout_seconds) {
      settings[title + ": timeout"] = fmt::format("{:g} s", suite.timeout_seconds);
    }
    for (const auto* keys : {&suite.workload, &suite.mapping}) {
      for (const auto& [key, value] : *keys) settings[fmt::format("{}: {}", title, key)] = value;
    }
    describe_env(title, suite.env, settings);
  }
  for (const Rule& rule : config.rules) describe_rule(rule, settings);
  for (const ModelEntry& model : config.models) {
    settings["model " + model.name + ": config"] = model.config;
    settings["model " + model.name + ": exclude"] = join(model.exclude, ", ");
    settings["model " + model.name + ": overrides"] = join(model.overrides, ", ");
    settings["model " + model.name + ": claim"] = model.claim.value_or("");
  }
  return settings;
}

// Reports cut long values short, and a change must not hide behind the cut.
void drop_common_start(std::string& base, std::string& head) {
  constexpr std::ptrdiff_t kLongest = 200;
  const std::ptrdiff_t common = std::ranges::mismatch(base, head).in1 - base.begin();
  if (common <= kLongest) return;
  for (std::string* value : {&base, &head}) value->replace(0, common - kLongest / 4, "...");
}

std::vector<SettingChange> differences(const Settings& base, const Settings& head) {
  std::map<std::string, SettingChange> all;
  for (const auto& [setting, value] : base) all[setting].base = value;
  for (const auto& [setting, value] : head) all[setting].head = value;
  std::vector<SettingChange> changes;
  for (auto& [setting, values] : all) {
    if (values.base == values.head) continue;
    drop_common_start(values.base, values.head);
    changes.push_back({setting, values.base, values.head});
  }
  return changes;
}

}  // namespace

std::vector<SettingChange> policy_changes(const Config& base, const Config& head) {
  return differences(settings_of(base, head), settings_of(head, base));
}

std::vector<SettingChange> description_changes(const Config& base, const Config& head) {
  return differences(descriptions_of(base), descriptions_of(head));
}

}  // namespace flopgate
