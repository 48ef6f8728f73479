#include "flops/configs/family.hpp"

#include "flops/configs/description.hpp"
#include "flops/configs/rule_values.hpp"
#include "text/glob.hpp"

namespace flopgate {
namespace {

constexpr Size kMostLayers = 10'000;

// A line of TOML for each of the keys that the family sets.
std::string lines_for(std::span<const DescriptionKey> keys, const Family& family,
                      RuleValues& values) {
  std::string lines;
  std::set<std::string_view> set;
  for (const DescriptionKey& key : keys) {
    if (!family.rules.contains(key.name) || !(key.needs.empty() || set.contains(key.needs)))
      continue;
    const RuleValue value = values.value(std::string(key.name));
    const bool is_flag = key.type == DescriptionKey::kOn || key.type == DescriptionKey::kOnOrOff;
    const bool is_size = !is_flag && key.type != DescriptionKey::kText;
    const bool is_set = is_size ? values.number(value) != 0 : values.is_true(value);
    if (is_set) set.insert(key.name);
    if (!is_set && key.type != DescriptionKey::kOrZero && key.type != DescriptionKey::kOnOrOff)
      continue;
    if (value.number < 0 && !value.key.empty()) values.fail(value.key, "it is negative");
    lines += fmt::format("{} = {}\n", key.name,
                         is_flag   ? fmt::format("{}", is_set)
                         : is_size ? std::to_string(value.number)
                                   : toml_string(value.word.value_or("")));
  }
  return lines;
}

Size depth_by(const std::string& rule, RuleValues& values) {
  const RuleValue depth = values.value(rule);
  if (values.number(depth) > kMostLayers) {
    values.fail(depth.key.empty() ? rule : depth.key,
                fmt::format("past the limit of {}; describe the model in TOML", kMostLayers));
  }
  return depth.number;
}

std::string description_by(const Family& family, RuleValues& values, const Workload& workload) {
  if (family.rules.contains("checks")) values.value("checks");
  std::string text = "format = 1\n" + lines_for(model_keys(), family, values);
  if (!workload.patches.empty()) text += lines_for(vision_keys(), family, values);

  Strings kinds;
  std::map<std::string, Size> counts;
  const auto add_layer = [&](Size index, Size extra) {
    values.go_to_layer(index, extra);
    const std::string lines =
        lines_for(layer_keys(), family, values) + (extra > 0 ? "prediction = true\n" : "");
    if (++counts[lines] == 1) kinds.push_back(lines);
  };
  const Size depth = depth_by("layers", values);
  for (Size index = 0; index < depth; ++index) add_layer(index, 0);
  if (workload.prediction_layers != Count()) {
    const Size blocks = depth_by("prediction_blocks", values);
    for (Size block = 1; block <= blocks; ++block) add_layer(depth - 1, block);
  }
  for (const std::string& kind : kinds) {
    text += fmt::format("\n[[layer]]\ncount = {}\n{}", counts[kind], kind);
  }
  return text;
}

std::set<std::string> keys_read(const Family& family) {
  Strings names = {"checks", "layers", "prediction_blocks", "names_prediction", "names_vision"};
  for (const auto keys : {model_keys(), vision_keys(), layer_keys()}) {
    for (const DescriptionKey& key : keys) names.emplace_back(key.name);
  }
  return family.keys_read_by(names);
}

// The keys that no rule reads, though they look as if they changed a count.
Strings keys_not_understood(const Family& family, const FamilyConfig& config) {
  const std::set<std::string> read = keys_read(family);
  Strings keys;
  for (const auto& [key, value] : config.keys) {
    if (value.is_stock || read.contains(key)) continue;
    const bool is_by_layer = key.starts_with("per_layer_config.");
    const std::string name = is_by_layer ? key.substr(key.rfind('.') + 1) : key;
    // An override that nothing reads is most likely misspelt.
    const bool is_new = std::ranges::count(config.overridden, key) > 0;
    const auto differs_by_gaps = [&](const std::string& known) {
      return replace_all(known, "_", "") == replace_all(lower_case(name), "_", "");
    };
    if (read.contains(name) || (any_glob_matches(family.harmless, lower_case(name)) &&
                                !(is_new && std::ranges::any_of(read, differs_by_gaps))))
      continue;
    if ((is_by_layer || is_new || any_glob_matches(family.suspect, lower_case(name))) &&
        is_switched_on(value)) {
      keys.push_back(config.spelt(key));
    }
  }
  return keys;
}

std::string exported_json(const Family& family, const FamilyConfig& config, RuleValues& values) {
  ConfigKeys keys = config.keys;
  // A trainer renames the keys that were given under an older name.
  for (const auto& [key, others] : family.aliases) {
    for (const std::string& other : others) {
      if (config.keys.contains(other)) keys.try_emplace(key, config.keys.at(other));
    }
  }
  values.go_to_layer(0);
  for (const auto& [key, rule] : family.exports) {
    try {
      keys[key] = {ConfigValue::kScalar, std::to_string(values.number(values.value(rule)))};
    } catch (const Error&) {
      // It belongs to a kind of layer that this model lacks.
      continue;
    }
  }
  return keys_as_json(keys);
}

}  // namespace

ModelFile read_by_family(const FamilyConfig& config, const Workload& workload) {
  const Family family = find_family(config.type).value();
  RuleValues values(family, config);
  const std::string description = description_by(family, values, workload);
  if (const Strings keys = keys_not_understood(family, config); !keys.empty()) {
    throw Error(
        "{}: this may change the count, and is not understood for {}. Describe the model in TOML; "
        "or if it changes nothing, override it with null",
        join(keys, ", "), config.type);
  }
  Model model = read_description(TomlTable::parse(description, "as a description in TOML"));
  model.family = config.type;
  model.defaults = values.defaults();
  model.has_uncounted_prediction = values.is_true(values.value("names_prediction"));
  model.has_uncounted_vision = values.is_true(values.value("names_vision"));
  model.is_quantised = values.is_true(values.value("quantised"));
  return {std::move(model), description, exported_json(family, config, values)};
}

std::string draft_description(const FamilyConfig& config) {
  const Family family = find_family("_draft").value();
  RuleValues values(family, config);
  std::string text = "# A draft: it assumes Llama's layers, with a gated MLP. Check every line.\n";
  for (const std::string& key : keys_not_understood(family, config)) {
    text += fmt::format("# Not taken into account: {}\n", key);
  }
  try {
    return text + description_by(family, values, {});
  } catch (const Error&) {
    return "";
  }
}

}  // namespace flopgate
