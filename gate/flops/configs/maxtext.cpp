#include <filesystem>

#include "flops/configs/family_table.hpp"
#include "flops/configs/hf_config.hpp"
#include "flops/configs/trainers.hpp"

namespace flopgate {
namespace {

using ConfigPath = std::filesystem::path;

constexpr int kMostBases = 16;

std::string scalar_at(const ConfigKeys& keys, std::string_view key) {
  const auto entry = keys.find(key);
  if (entry == keys.end()) return "";
  if (entry->second.kind == ConfigValue::kUnclear) throw Error("{}: {}", key, entry->second.text);
  return std::string(trim(entry->second.text));
}

struct YamlFile {
  ConfigPath path;
  ConfigKeys keys;
};

// MaxText looks beside a config, and then in its folder of configs, which is one or two above.
std::optional<YamlFile> find_near(const ConfigPath& file, const std::string& name,
                                  const ModelOptions& options) {
  for (const char* up : {".", "..", "../.."}) {
    const ConfigPath path = (file.parent_path() / up / name).lexically_normal();
    const auto text =
        options.read && path != file.lexically_normal() ? options.read(path) : std::nullopt;
    if (!text) continue;
    return in_context(path.string(), [&] {
      return YamlFile{path, parse_yaml_keys(checked_json_text(*text))};
    });
  }
  return std::nullopt;
}

ConfigKeys with_bases(const YamlFile& file, const ModelOptions& options, int depth = 0) {
  const std::string name = scalar_at(file.keys, "base_config");
  if (name.empty()) {
    ConfigKeys own = file.keys;
    for (auto& [key, value] : own) value.is_stock = file.path.stem() == "base";
    return own;
  }
  if (depth == kMostBases) throw Error("base_config: more than {} files, or a circle", kMostBases);
  const std::optional<YamlFile> base = find_near(file.path, name, options);
  if (!base)
    throw Error("base_config: there is no {} near {}", printable(name), file.path.string());
  ConfigKeys keys = with_bases(*base, options, depth + 1);
  override_keys(keys, file.keys);
  return keys;
}

// A file in models/ names no base: it is laid over base.yml by its own name.
ConfigKeys model_over_base(const YamlFile& file, const ModelOptions& options) {
  const std::optional<YamlFile> base = find_near(file.path, "base.yml", options);
  ConfigKeys keys = base ? with_bases(*base, options) : ConfigKeys();
  override_keys(keys, file.keys);
  keys["model_name"] = {ConfigValue::kScalar, file.path.stem()};
  return keys;
}

ConfigKeys with_named_model(const YamlFile& file, const ConfigKeys& overrides,
                            const ModelOptions& options) {
  ConfigKeys keys = with_bases(file, options);
  const std::string name =
      replace_all(scalar_at(overrides.contains("model_name") ? overrides : keys, "model_name"),
                  "-Instruct", "");
  if (name.empty() || name == "default") return keys;
  const std::optional<YamlFile> model = find_near(file.path, "models/" + name + ".yml", options);
  if (!model) throw Error("model_name: there is no models/{}.yml near this file", printable(name));
  override_keys(keys, model->keys);
  return keys;
}

}  // namespace

FamilyConfig maxtext_config(const ConfigKeys& keys, const std::string& file,
                            const ConfigKeys& overrides, const ModelOptions& options) {
  const YamlFile own{file, keys};
  const bool is_a_model = !keys.contains("base_config") && !keys.contains("model_name") &&
                          !overrides.contains("model_name") && own.path.stem() != "base";
  FamilyConfig config{.keys = is_a_model ? model_over_base(own, options)
                                         : with_named_model(own, overrides, options)};
  for (const auto& [key, value] : overrides) {
    if (!config.keys.contains(key)) config.overridden.push_back(key);
  }
  override_keys(config.keys, overrides);
  const std::string block = lower_case(scalar_at(config.keys, "decoder_block"));
  if (block.empty()) {
    throw Error(
        "decoder_block: this key is missing; YAML is read as a config of MaxText, or as "
        "Megatron-LM's --arguments");
  }
  config.type = "maxtext:" + block;
  if (std::ranges::count(family_types(), config.type) == 0) {
    throw Error("decoder_block: '{}' is unknown; describe the model in TOML",
                printable(last_lines(block, 1)));
  }
  return config;
}

}  // namespace flopgate
